// Indexing a tensor with at::indexing::TensorIndex.
#pragma once

#include <torchwick/abi.h>

#include <span>

namespace torchwick::runtime {

// Gives tensor[values], which the caller owns. With a `source`, assigns that instead and gives
// null.
tw_tensor index(tw_tensor tensor, std::span<const tw_value> values, const tw_value* source);

}  // namespace torchwick::runtime
