// The entries of abi_boxed.h.
#pragma once

#include <torchwick/abi_boxed.h>

namespace torchwick::runtime {

extern const tw_boxed_table boxed_table;

}  // namespace torchwick::runtime
