// Telling autograd that a kernel has written to a tensor.
#pragma once

#include <torchwick_lean/aten_table.h>

namespace torch::autograd {
inline namespace torchwick_v1 {
inline void increment_version(const Tensor& tensor) {
  torchwick::lean::act(TW_BUMP_VERSION, {torchwick::lean::argument(tensor)});
}
}  // namespace torchwick_v1

namespace impl {
inline namespace torchwick_v1 {
inline void bump_version(const Tensor& tensor) { increment_version(tensor); }
}  // namespace torchwick_v1
}  // namespace impl
}  // namespace torch::autograd
