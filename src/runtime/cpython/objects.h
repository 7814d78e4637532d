// Python objects and exceptions as C++ values.
#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/cpython/api.h"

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
  ~Reference() {
    if (object_ != nullptr) {
      Py_DecRef(object_);
    }
  }

  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  PyObject* object_ = nullptr;
};

inline Reference shared(PyObject* object) { return Reference(new_reference(object)); }

// The Python exception that was set when this was made. It may be dropped in any thread.
class PythonError : public std::exception {
 public:
  PythonError();
  void restore() const;
  PyObject* object() const { return state_->exception; }
  const char* what() const noexcept override { return state_->message.c_str(); }
  // The names of its class and of the bases of that, each between spaces.
  const std::string& classes() const { return state_->classes; }

 private:
  struct State {
    State();
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State();

    PyObject* exception;
    std::string message;
    std::string classes = " ";
  };
  std::shared_ptr<const State> state_;
};

// Takes over a new reference, and throws PythonError if it is null.
Reference checked(PyObject* object);

// Takes the exception that is set, and sets one.
Reference take_exception();
void set_exception(Reference exception);

// Gives the exception that is set a cause, which may be null.
void set_cause(Reference cause);

// Sets aside the exception that is set, if there is one, while this lives.
class ExceptionAside {
 public:
  ExceptionAside() = default;
  ExceptionAside(const ExceptionAside&) = delete;
  ExceptionAside& operator=(const ExceptionAside&) = delete;
  ~ExceptionAside() { set_exception(std::move(exception_)); }

 private:
  Reference exception_ = take_exception();
};

std::string to_string(PyObject* text);
Reference to_text(std::string_view text, const char* errors = nullptr);

Reference attribute(PyObject* owner, const char* name);
void set_attribute(PyObject* owner, const char* name, PyObject* value);
void append(PyObject* list, const Reference& item);

// `format` is as for Py_BuildValue, without the brackets of the tuple.
template <class... Arguments>
Reference call_object(PyObject* function, const char* format, Arguments... arguments) {
  const std::string tuple = std::string("(") + format + ")";
  return checked(
      PyObject_CallObject(function, checked(Py_BuildValue(tuple.c_str(), arguments...)).get()));
}

template <class... Arguments>
Reference call_method(PyObject* owner, const char* name, const char* format,
                      Arguments... arguments) {
  return call_object(attribute(owner, name).get(), format, arguments...);
}

}  // namespace torchwick::runtime
