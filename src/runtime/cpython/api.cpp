#include "runtime/cpython/api.h"

#include <atomic>
#include <cstring>

#include "runtime/loader/loader.h"

namespace torchwick::runtime {
namespace {

// Gives the first name that this Python lacks, or null.
const char* find_cpython_names() {
  struct Name {
    const char* text;
    void* place;
  };
#define TORCHWICK_NAME(name, ...) {#name, static_cast<void*>(&(name))},
  const Name names[] = {TORCHWICK_CPYTHON_NAMES(TORCHWICK_NAME)};
#undef TORCHWICK_NAME
  for (const auto& [text, place] : names) {
    void* address = find_in_process(text);
    if (address == nullptr) {
      return text;
    }
    std::memcpy(place, static_cast<void*>(&address), sizeof(address));
  }
  return nullptr;
}

bool measure_objects() {
  Py_None = Py_BuildValue("");
  Py_True = PyBool_FromLong(1);
  PyObject* builtins = PyImport_ImportModule("builtins");
  Py_Ellipsis = builtins != nullptr ? PyObject_GetAttrString(builtins, "Ellipsis") : nullptr;
  PyObject* size = PyObject_GetAttrString(PyBaseObject_Type, "__basicsize__");
  if (Py_Ellipsis == nullptr || size == nullptr) {
    return false;
  }
  Py_NotImplemented = PyObject_GetAttrString(builtins, "NotImplemented");
  object_header_size = static_cast<size_t>(PyLong_AsLongLong(size));
  if (std::strstr(Py_GetVersion(), "free-threading") != nullptr) {
    PyCriticalSection_Begin = reinterpret_cast<decltype(PyCriticalSection_Begin)>(
        find_in_process("PyCriticalSection_Begin"));
    PyCriticalSection_End =
        reinterpret_cast<decltype(PyCriticalSection_End)>(find_in_process("PyCriticalSection_End"));
    if (PyCriticalSection_Begin == nullptr || PyCriticalSection_End == nullptr) {
      return false;
    }
  }
  return type_of(Py_True) == PyBool_Type && type_of(size) == PyLong_Type &&
         body_of<Py_ssize_t>(PyBool_Type) == 0 && std::strcmp(type_name(PyBool_Type), "bool") == 0;
}

}  // namespace

bool find_cpython() {
  static std::atomic<bool> found = false;
  if (found) {
    return true;
  }
  const char* missing = find_cpython_names();
  found = missing == nullptr && measure_objects();
  if (!found) {
    const std::string message =
        std::string("torchwick's runtime " TORCHWICK_VERSION " cannot run in this Python, ") +
        (missing != nullptr ? std::string("which has no ") + missing
                            : "whose objects it does not know") +
        ". Install a newer torchwick, or use an older Python";
    PyErr_SetString(*PyExc_ImportError, message.c_str());
  }
  return found;
}

}  // namespace torchwick::runtime
