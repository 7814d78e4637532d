// The entries of abi_python.h.
#pragma once

#include <torchwick/abi.h>

namespace torchwick::runtime {

void add_object_entries(tw_table& table);

}  // namespace torchwick::runtime
