// The memory behind tensors: what they share, and tensors over memory that is someone else's.
#pragma once

#include <torchwick/abi_aten.h>

#include "runtime/libtorch/exports.h"

namespace torchwick::runtime {

// Zero if the tensor has no storage, and the same for two that share one.
int64_t storage_identity(tw_tensor tensor);

// at::TensorMaker, which `make_over_memory` needs.
extern const LayoutCheck tensor_maker_layout;

// The parameters are those of from_blob in abi_aten.h. The caller owns the result.
tw_tensor make_over_memory(void* data, const tw_value* arguments, tw_owner*& owner);

}  // namespace torchwick::runtime
