// A Python exception that a binary's own code has met or raised.
#pragma once

#include "runtime/cpython/objects.h"
#include "runtime/torch_abi/torch_abi.h"

namespace torchwick::runtime {

class SourceError final : public pybind11::builtin_exception {
 public:
  SourceError(const PythonError& error, bool is_thrown)
      : builtin_exception(error.what()), error(error), is_thrown(is_thrown) {}
  void set_error() const override { error.restore(); }

  PythonError error;
  bool is_thrown;  // as a C++ class, such as py::value_error
};

}  // namespace torchwick::runtime
