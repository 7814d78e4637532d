// The table's entries for torch's settings, and for guards that change a thread's state.
#pragma once

#include <torchwick/abi.h>

namespace torchwick::runtime {

void add_state_entries(tw_table& table);

}  // namespace torchwick::runtime
