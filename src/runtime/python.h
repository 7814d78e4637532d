// Small helpers over CPython's C API, and raising a tw_error as a Python exception.
#pragma once

#include <Python.h>
#include <torchwick/abi.h>

#include <exception>
#include <memory>
#include <string>
#include <utility>

namespace torchwick::runtime {

class Reference {
 public:
  Reference() = default;
  // Takes over a new reference, which may be null.
  explicit Reference(PyObject* object) : object_(object) {}
  Reference(Reference&& other) noexcept : object_(other.release()) {}
  Reference& operator=(Reference&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Reference() { Py_XDECREF(object_); }

  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  PyObject* object_ = nullptr;
};

// The Python exception that was set when this was made, held until it can be raised.
class PythonError : public std::exception {
 public:
  PythonError();
  void restore();
  const char* what() const noexcept override { return "a Python exception"; }

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Takes over a new reference, and throws PythonError if it is null.
Reference checked(PyObject* object);

std::string to_string(PyObject* text);

// Sets the exception that pybind11 would, or with `torch_errors` the one that
// torch::wrap_pybind_function would. Releases the error.
void raise(tw_error error, bool torch_errors);

}  // namespace torchwick::runtime
