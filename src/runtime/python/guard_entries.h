// The table's entries for guards, two of which release and take the GIL.
#pragma once

#include <torchwick/abi.h>

namespace torchwick::runtime {

void add_guard_entries(tw_table& table);

}  // namespace torchwick::runtime
