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

// Calls a function in one of torchwick's Python modules. `format` is as for Py_BuildValue.
template <class... Arguments>
Reference call_python(const char* module, const char* function, const char* format,
                      Arguments... arguments) {
  return checked(PyObject_CallMethod(checked(PyImport_ImportModule(module)).get(), function, format,
                                     arguments...));
}

void set_attribute(PyObject* owner, const char* name, PyObject* value);

// Attaches this thread to Python, whether or not it was.
class Attached {
 public:
  Attached() = default;
  Attached(const Attached&) = delete;
  Attached& operator=(const Attached&) = delete;
  ~Attached() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = PyGILState_Ensure();
};

// What the GIL would have given code that has not said it is thread-safe, in a Python without one:
// it runs one thread at a time, and gives way wherever it would have released the GIL.
class InPlaceOfGil {
 public:
  InPlaceOfGil(const InPlaceOfGil&) = delete;
  InPlaceOfGil& operator=(const InPlaceOfGil&) = delete;
#ifdef Py_GIL_DISABLED
  explicit InPlaceOfGil(bool needed) : needed_(needed) {
    static PyObject* const shared = PyList_New(0);
    if (needed_) {
      PyCriticalSection_Begin(&section_, shared);
    }
  }
  ~InPlaceOfGil() {
    if (needed_) {
      PyCriticalSection_End(&section_);
    }
  }

 private:
  bool needed_;
  PyCriticalSection section_;
#else
  explicit InPlaceOfGil(bool /*needed*/) {}
  ~InPlaceOfGil() = default;
#endif
};

// Takes the exception that is set.
Reference take_exception();

// Sets the exception that pybind11 would, or with `torch_errors` the one that
// torch::wrap_pybind_function would. Releases the error.
void raise(tw_error error, bool torch_errors);

}  // namespace torchwick::runtime
