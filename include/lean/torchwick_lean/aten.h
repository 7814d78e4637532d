// Everything in ATen that is lean. Each of torch's include paths leads here.
#pragma once

#include <torchwick_lean/dispatch.h>
#ifdef TORCHWICK_USES_REDUCED_FLOAT
#include <torchwick_lean/reduced_float.h>
#endif
#include <torchwick_lean/tensor_literal.h>
#include <torchwick_lean/tensor_operators.h>

namespace at {
inline namespace torchwick_v1 {

namespace Reduction {
enum Reduction { None, Mean, Sum, END };
}

template <class T = Tensor>
std::optional<Device> device_of(const T& tensor) {
  return tensor.defined() ? std::optional<Device>(tensor.device()) : std::nullopt;
}
template <class T>
std::optional<Device> device_of(const std::optional<T>& tensor) {
  return tensor ? device_of(*tensor) : std::nullopt;
}

}  // namespace torchwick_v1
}  // namespace at

#include <torchwick_named/functions.h>
