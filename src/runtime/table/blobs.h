// Tensors over memory that torch did not allocate.
#pragma once

#include <torchwick/abi_aten.h>

namespace torchwick::runtime {

// As from_blob in abi_aten.h. The caller owns the result.
tw_tensor from_blob(void* data, const tw_value* arguments, tw_owner*& owner);

}  // namespace torchwick::runtime
