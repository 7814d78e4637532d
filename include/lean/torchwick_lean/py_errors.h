// Python's exceptions in C++: one that a call has met, and the classes that raise one.
#pragma once

#include <torchwick_lean/py_object.h>

namespace torchwick::lean {

// Text that cannot fail to be read, for messages.
inline std::string readable(handle text) {
  const object bytes = taken(PyObject_CallMethod(taken(PyObject_Str(text.ptr())).ptr(), "encode",
                                                 "ss", "utf-8", "backslashreplace"));
  return {PyBytes_AsString(bytes.ptr()), static_cast<size_t>(PyBytes_Size(bytes.ptr()))};
}

// Its class, message and notes, and then the frames from where it was raised outwards.
inline std::string describe_exception(const object& exception) {
  const long release = PyLong_AsLong(taken(PyImport_ImportModule("sys")).attr("hexversion").ptr());
  const object notes = release >= 0x030B0000 ? getattr(exception, "__notes__", {}) : object();
  std::string text = readable(exception);
  if (notes) {
    text += "\n__notes__ (len=" + std::to_string(len(notes)) + "):";
    for (size_t i = 0; i < len(notes); ++i) {
      text += "\n" + readable(Accessor<Place::kInSequence>(notes, i));
    }
  }
  text = std::string(Py_TYPE(exception.ptr())->tp_name) +
         (notes && release >= 0x030C0000 ? "[WITH __notes__]: " : ": ") +
         (text.empty() ? "<EMPTY MESSAGE>" : text);
  object frame = borrowed(Py_None);
  for (object step = exception.attr("__traceback__"); !step.is_none();
       step = step.attr("tb_next")) {
    frame = step.attr("tb_frame");
  }
  for (text += frame.is_none() ? "" : "\n\nAt:\n"; !frame.is_none(); frame = frame.attr("f_back")) {
    const object code = frame.attr("f_code");
    text += "  " + readable(code.attr("co_filename")) + "(" + readable(frame.attr("f_lineno")) +
            "): " + readable(code.attr("co_name")) + "\n";
  }
  return text;
}

// Keeps the exception that is set, if there is one, out of the way while this lives.
class ExceptionAside {
 public:
  ExceptionAside() { PyErr_Fetch(&type_, &value_, &trace_); }
  ExceptionAside(const ExceptionAside&) = delete;
  ExceptionAside& operator=(const ExceptionAside&) = delete;
  ~ExceptionAside() { PyErr_Restore(type_, value_, trace_); }

 private:
  PyObject* type_ = nullptr;
  PyObject* value_ = nullptr;
  PyObject* trace_ = nullptr;
};

}  // namespace torchwick::lean

namespace pybind11 {
inline namespace torchwick_v1 {

using error_scope = torchwick::lean::ExceptionAside;

[[noreturn]] inline void pybind11_fail(const std::string& reason) {
  throw std::runtime_error(reason);
}

inline void set_error(const handle& type, const char* message) {
  PyErr_SetString(type.ptr(), message);
}
inline void set_error(const handle& type, const handle& value) {
  PyErr_SetObject(type.ptr(), value.ptr());
}

class error_already_set : public std::exception, public torchwick::lean::RaisesItself {
 public:
  error_already_set() {
    if (PyErr_Occurred() == nullptr) {
      pybind11_fail(
          "Internal error: pybind11::error_already_set called while Python error indicator not "
          "set.");
    }
    const torchwick::lean::InPython in_python;
    error_ = torchwick::lean::python()->error_take(0);
  }
  explicit error_already_set(tw_error error) : error_(error) {}
  error_already_set(const error_already_set& other) noexcept
      : std::exception(other), RaisesItself(other), error_(other.torchwick_error()) {}
  error_already_set& operator=(const error_already_set&) = delete;
  ~error_already_set() override { torchwick_table->error_release(error_); }

  const char* what() const noexcept override {
    const torchwick::lean::Guard gil(TW_GUARD_ACQUIRE_GIL);
    const error_scope aside;
    try {
      text_ = text_.empty() ? torchwick::lean::describe_exception(value()) : text_;
    } catch (const error_already_set&) {
      return "<MESSAGE UNAVAILABLE DUE TO ANOTHER EXCEPTION>";
    }
    return text_.c_str();
  }

  const object value() const {
    return torchwick::lean::borrowed(
        static_cast<PyObject*>(torchwick::lean::python()->error_object(error_)));
  }
  const object type() const { return torchwick::lean::borrowed(value().get_type()); }
  const object trace() const {
    return reinterpret_steal<object>(PyException_GetTraceback(value().ptr()));
  }
  bool matches(handle kind) const {
    return PyErr_GivenExceptionMatches(value().ptr(), kind.ptr()) != 0;
  }
  void restore() {
    PyErr_Restore(type().inc_ref().ptr(), value().inc_ref().ptr(), trace().inc_ref().ptr());
  }
  void discard_as_unraisable(const object& context) {
    restore();
    PyErr_WriteUnraisable(context.ptr());
  }
  void discard_as_unraisable(const char* context) {
    discard_as_unraisable(torchwick::lean::taken(PyUnicode_FromString(context)));
  }

  tw_error torchwick_error() const noexcept override {
    torchwick_table->error_retain(error_);
    return error_;
  }

 private:
  tw_error error_ = nullptr;
  mutable std::string text_;
};

inline void raise_from(PyObject* type, const char* message) {
  const object cause = error_already_set().value();
  PyErr_SetString(type, message);
  error_already_set outer;
  PyException_SetCause(outer.value().ptr(), cause.inc_ref().ptr());
  PyException_SetContext(outer.value().ptr(), cause.inc_ref().ptr());
  outer.restore();
}
inline void raise_from(error_already_set& cause, PyObject* type, const char* message) {
  cause.restore();
  raise_from(type, message);
}

class builtin_exception : public std::runtime_error, public torchwick::lean::RaisesItself {
 public:
  using std::runtime_error::runtime_error;
  virtual void set_error() const = 0;

  tw_error torchwick_error() const noexcept override {
    const torchwick::lean::Guard gil(TW_GUARD_ACQUIRE_GIL);
    const torchwick::lean::InPython in_python;
    set_error();
    return torchwick::lean::python()->error_take(1);
  }
};

#define TORCHWICK_EXCEPTION(name, python_class)                                \
  struct name : builtin_exception {                                            \
    using builtin_exception::builtin_exception;                                \
    name() : builtin_exception("") {}                                          \
    void set_error() const override { PyErr_SetString(python_class, what()); } \
  };
TORCHWICK_EXCEPTION(attribute_error, PyExc_AttributeError)
TORCHWICK_EXCEPTION(buffer_error, PyExc_BufferError)
TORCHWICK_EXCEPTION(cast_error, PyExc_RuntimeError)
TORCHWICK_EXCEPTION(import_error, PyExc_ImportError)
TORCHWICK_EXCEPTION(index_error, PyExc_IndexError)
TORCHWICK_EXCEPTION(key_error, PyExc_KeyError)
TORCHWICK_EXCEPTION(stop_iteration, PyExc_StopIteration)
TORCHWICK_EXCEPTION(type_error, PyExc_TypeError)
TORCHWICK_EXCEPTION(value_error, PyExc_ValueError)
#undef TORCHWICK_EXCEPTION

}  // namespace torchwick_v1
}  // namespace pybind11

namespace torchwick::lean {

inline void throw_python_error() { throw pybind11::error_already_set(); }

// The runtime may call a caster of the source's, whose exception should come out as it went in.
class CasterException {
 public:
  CasterException() = default;
  CasterException(const CasterException&) = delete;
  CasterException& operator=(const CasterException&) = delete;
  ~CasterException() { innermost = outer_; }

  // For use in a catch block.
  static tw_error note() noexcept {
    if (innermost != nullptr) {
      innermost->thrown_ = std::current_exception();
    }
    return current_error();
  }

  void check(tw_error error) const {
    if (error != nullptr && thrown_) {
      torchwick_table->error_release(error);
      std::rethrow_exception(thrown_);
    }
    if (error != nullptr && python()->error_object(error) != nullptr) {
      throw pybind11::error_already_set(error);
    }
    lean::check(error);
  }

 private:
  static inline thread_local CasterException* innermost = nullptr;
  CasterException* outer_ = std::exchange(innermost, this);
  std::exception_ptr thrown_;
};

// Runs an entry of the table that may run Python.
template <class Entry, class... Arguments>
void ask_runtime(Entry entry, Arguments... arguments) {
  CasterException from_caster;  // NOLINT(misc-const-correctness): note() changes it
  const InPython in_python;
  from_caster.check(entry(arguments...));
}

}  // namespace torchwick::lean
