#include "runtime/cpython/objects.h"

namespace torchwick::runtime {

PythonError::State::State() : exception(take_exception().release()) {
  if (exception == nullptr) {
    return;
  }
  const Reference text(PyObject_Str(exception));
  const char* bytes = text ? PyUnicode_AsUTF8AndSize(text.get(), nullptr) : nullptr;
  message = bytes != nullptr ? bytes : type_name(type_of(exception));
  PyErr_Clear();
  for (PyObject* type = type_of(exception); type != nullptr;
       type = slot_of<PyObject>(type, Py_tp_base)) {
    const std::string_view name = type_name(type);
    classes.append(name.substr(name.rfind('.') + 1)).append(" ");
  }
}

PythonError::State::~State() {
  if (Py_IsInitialized() != 0) {
    const int state = PyGILState_Ensure();
    Py_DecRef(exception);
    PyGILState_Release(state);
  }
}

PythonError::PythonError() : state_(std::make_shared<State>()) {}

void PythonError::restore() const { set_exception(shared(state_->exception)); }

Reference checked(PyObject* object) {
  if (object == nullptr) {
    throw PythonError();
  }
  return Reference(object);
}

Reference take_exception() {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) {
    PyException_SetTraceback(value, traceback);
  }
  Py_DecRef(type);
  Py_DecRef(traceback);
  return Reference(value);
}

void set_exception(Reference exception) {
  if (PyObject* value = exception.release()) {
    PyErr_Restore(new_reference(type_of(value)), value, PyException_GetTraceback(value));
  }
}

void set_cause(Reference cause) {
  if (cause) {
    Reference outer = take_exception();
    PyException_SetContext(outer.get(), new_reference(cause.get()));
    PyException_SetCause(outer.get(), cause.release());
    set_exception(std::move(outer));
  }
}

std::string to_string(PyObject* text) {
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(text, &size);
  if (data == nullptr) {
    throw PythonError();
  }
  return {data, static_cast<size_t>(size)};
}

Reference to_text(std::string_view text, const char* errors) {
  return checked(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), errors));
}

Reference attribute(PyObject* owner, const char* name) {
  return checked(PyObject_GetAttrString(owner, name));
}

void set_attribute(PyObject* owner, const char* name, PyObject* value) {
  if (PyObject_SetAttrString(owner, name, value) != 0) {
    throw PythonError();
  }
}

void append(PyObject* list, const Reference& item) {
  if (PyList_Append(list, item.get()) != 0) {
    throw PythonError();
  }
}

}  // namespace torchwick::runtime
