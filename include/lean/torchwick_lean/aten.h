// Everything in ATen that is lean. Each of torch's include paths leads here.
#pragma once

#include <torchwick_lean/dispatch.h>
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

// The topics that the source names (see topics.tsv), and then its operators, which may use them.
#include <torchwick_named/topics.h>
//
#include <torchwick_named/functions.h>
