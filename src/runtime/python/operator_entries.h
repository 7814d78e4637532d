// The entries of abi_operators.h.
#pragma once

#include <torchwick/abi.h>

namespace torchwick::runtime {

void add_operator_entries(tw_table& table);

}  // namespace torchwick::runtime
