// from_blob, a tensor over memory that the caller keeps alive. The forms with a deleter are absent.
#pragma once

#include <torchwick_lean/call.h>

namespace torchwick::lean {

inline Tensor over_memory(void* data, c10::IntArrayRef sizes, const tw_value& strides,
                          const c10::TensorOptions& options) {
  const tw_value arguments[] = {argument(sizes), strides, argument(options.dtype().toScalarType()),
                                argument(options.device())};
  tw_tensor result = nullptr;
  check(runtime()->tensor_from_blob(data, arguments, &result));
  return as_variable(Tensor::torchwick_adopt(result), options.requires_grad());
}

}  // namespace torchwick::lean

namespace at {
inline namespace torchwick_v1 {

inline Tensor from_blob(void* data, IntArrayRef sizes, const TensorOptions& options = {}) {
  return torchwick::lean::over_memory(data, sizes, {}, options);
}
inline Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                        const TensorOptions& options = {}) {
  return torchwick::lean::over_memory(data, sizes, torchwick::lean::argument(strides), options);
}

}  // namespace torchwick_v1
}  // namespace at
