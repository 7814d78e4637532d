#include "runtime/python/raise.h"

#include <new>
#include <stdexcept>

#include "runtime/cpython/objects.h"
#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/python_errors.h"
#include "runtime/python/source_error.h"
#include "runtime/table/errors.h"

namespace torchwick::runtime {
namespace {

PyObject* pybind_class(const std::type_info& type) {
  const std::pair<const char*, PyObject*> classes[] = {
      {typeid(std::bad_alloc).name(), *PyExc_MemoryError},
      {typeid(std::domain_error).name(), *PyExc_ValueError},
      {typeid(std::invalid_argument).name(), *PyExc_ValueError},
      {typeid(std::length_error).name(), *PyExc_ValueError},
      {typeid(std::out_of_range).name(), *PyExc_IndexError},
      {typeid(std::range_error).name(), *PyExc_ValueError},
      {typeid(std::overflow_error).name(), *PyExc_OverflowError}};
  for (const auto& [name, python_class] : classes) {
    if (derives_from(type, name)) {
      return python_class;
    }
  }
  return nullptr;
}

PyObject* torch_class(int32_t kind) {
  switch (kind) {
    case TW_INDEX_ERROR:
      return *PyExc_IndexError;
    case TW_VALUE_ERROR:
      return *PyExc_ValueError;
    case TW_TYPE_ERROR:
      return *PyExc_TypeError;
    case TW_NOT_IMPLEMENTED_ERROR:
      return *PyExc_NotImplementedError;
    default:
      return *PyExc_RuntimeError;
  }
}

void raise_exception(const std::exception_ptr& pointer, PyObject* plain_class) {
  try {
    std::rethrow_exception(pointer);
  } catch (const SourceError& error) {
    error.set_error();
  } catch (const PythonError& error) {
    error.restore();
  } catch (const std::exception& exception) {
    if (plain_class != nullptr) {
      PyErr_SetString(plain_class, exception.what());
    } else {
      raise_in_python(pointer);
    }
  }
}

// pybind11 translates a cause by its own rules, in which torch's classes have no part.
void raise_with_causes(tw_error error) {
  Reference cause;
  if (error->cause != nullptr) {
    raise_with_causes(error->cause);
    cause = take_exception();
  }
  PyObject* plain_class = error->type != nullptr ? pybind_class(*error->type) : nullptr;
  PyErr_SetString(plain_class != nullptr ? plain_class : *PyExc_RuntimeError, error_what(error));
  set_cause(std::move(cause));
}

}  // namespace

void raise(tw_error error, bool torch_errors) {
  const bool is_foreign = error->kind == TW_FOREIGN_ERROR;
  PyObject* plain_class =
      is_foreign && !torch_errors && error->type != nullptr ? pybind_class(*error->type) : nullptr;
  if (!error->has_message) {
    raise_exception(error->exception, plain_class);
  } else if (is_foreign && (!torch_errors || error->type == nullptr)) {
    raise_with_causes(error);
  } else if (is_foreign && error->type != nullptr &&
             derives_from(*error->type, typeid(std::out_of_range).name())) {
    // Releases differ on this one class, so torch is asked.
    raise_out_of_range(error->message);
  } else {
    PyErr_SetString(torch_class(error->kind), python_message(error->message).c_str());
  }
  release_error(error);
}

}  // namespace torchwick::runtime
