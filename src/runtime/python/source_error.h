// A Python exception that a binary's own code has met or raised.
#pragma once

#include <stdexcept>

#include "runtime/cpython/objects.h"

// pybind11's class of this name, which has never changed. torch's bindings let it through, and have
// it raise itself. So a kernel's exception reaches Python as it is, even through the dispatcher.
namespace pybind11 {
class builtin_exception : public std::runtime_error {  // NOLINT(readability-identifier-naming)
 public:
  using std::runtime_error::runtime_error;
  virtual void set_error() const = 0;
};
}  // namespace pybind11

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
