// The one function of c10d's that source needs in order to call torch's functional collectives.
#pragma once

#include <torchwick_lean/tensor.h>

namespace c10d {
inline namespace torchwick_v1 {

inline at::Tensor wait_tensor(const at::Tensor& tensor) {
  tw_tensor result = nullptr;
  torchwick::lean::check(torchwick::lean::runtime()->tensor_action(
      tensor.torchwick_handle(), TW_WAIT_FOR_COLLECTIVES, 0, &result));
  return at::Tensor::torchwick_adopt(result);
}

}  // namespace torchwick_v1
}  // namespace c10d
