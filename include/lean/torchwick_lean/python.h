// What torch/extension.h adds to pybind11: casters for torch's types, and its error handling.
#pragma once

#include <torchwick_lean/aten.h>
#include <torchwick_lean/module.h>
#include <torchwick_lean/stl_casters.h>

namespace py = pybind11;

namespace torchwick::lean {

template <>
struct Caster<Tensor> {
  static constexpr tw_type type = {TW_TENSOR, 0, 0, 0, nullptr};
  TORCHWICK_INLINE static Tensor read(const tw_value& value) {
    return Tensor::torchwick_share(value.tensor);
  }
  static void add(tw_result result, const Tensor& tensor) { add_value(result, argument(tensor)); }
};

// An argument only.
template <>
struct Caster<c10::IntArrayRef> {
  static constexpr tw_type type = {TW_INTS, 0, 0, 0, nullptr};
  static c10::IntArrayRef read(const tw_value& value) {
    return {static_cast<const int64_t*>(value.p), static_cast<size_t>(value.size)};
  }
};

}  // namespace torchwick::lean

namespace torch {
inline namespace torchwick_v1 {

template <class Callable>
torchwick::lean::WithTorchErrors<Callable> wrap_pybind_function(Callable callable) {
  return {callable};
}

}  // namespace torchwick_v1
}  // namespace torch
