// What torch/extension.h adds to pybind11: casters for torch's types, and its error handling.
#pragma once

#include <torchwick_lean/aten.h>
#include <torchwick_lean/stl.h>
#include <torchwick_lean/torch_casters.h>

#ifdef TORCHWICK_USES_TORCH_OBJECTS
#include <torchwick_lean/torch_objects.h>
#endif

namespace py = pybind11;

namespace torch {
inline namespace torchwick_v1 {

template <class Callable>
torchwick::lean::WithTorchErrors<Callable, void> wrap_pybind_function(Callable callable) {
  return {callable};
}

#ifdef TORCHWICK_USES_GIL
template <class Callable>
torchwick::lean::WithTorchErrors<Callable, pybind11::gil_scoped_release>
wrap_pybind_function_no_gil(Callable callable) {
  return {callable};
}
#endif

}  // namespace torchwick_v1
}  // namespace torch
