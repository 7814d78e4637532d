#include "runtime/python/results.h"

#include "runtime/libtorch/python_objects.h"
#include "runtime/libtorch/values.h"
#include "runtime/table/errors.h"

namespace torchwick::runtime {
namespace {

Reference dictionary_of(PyObject* keys_and_values) {
  Reference dictionary = checked(PyDict_New());
  for (Py_ssize_t i = 0; i < PyList_Size(keys_and_values); i += 2) {
    if (PyDict_SetItem(dictionary.get(), PyList_GetItem(keys_and_values, i),
                       PyList_GetItem(keys_and_values, i + 1)) != 0) {
      throw PythonError();
    }
  }
  return dictionary;
}

Reference item_object(const tw_value& value, Policy policy) {
  switch (value.tag) {
    case TW_STRING:
      return to_text(text_of(value));
    case TW_ENUM:
    case TW_OBJECT:
    case TW_NEW_OBJECT:
    case TW_REFERRED:
      return bound_to_python(value, policy);
    case TW_PYTHON:
      return shared(static_cast<PyObject*>(const_cast<void*>(value.p)));
    default:
      return value_object(value);
  }
}

}  // namespace

Reference to_python(const tw_value& value) {
  if (value.tag != TW_DEFERRED) {
    return checked(item_object(value, {}).release());
  }
  const auto& deferred = *static_cast<const tw_deferred*>(value.p);
  PythonResult result({});
  tw_error error = deferred.add(deferred.object, &result);
  if (result.has_failed()) {
    release_error(error);
    throw PythonError();
  }
  throw_if(error);
  return result.take();
}

void PythonResult::add(const tw_value& value) {
  if (!calls_leave_gil.load(std::memory_order_relaxed)) {
    return add_attached(value);
  }
  const Attached attached;
  add_attached(value);
}

void PythonResult::add_attached(const tw_value& value) {
  if (constructed_ != nullptr) {
    return construct(constructed_, *described_, value);
  }
  Reference object;
  if (value.tag == TW_LIST || value.tag == TW_TUPLE || value.tag == TW_DICT) {
    const Py_ssize_t size = value.tag == TW_DICT ? 2 * value.size : value.size;
    unfinished_.push_back({checked(value.tag == TW_TUPLE ? PyTuple_New(size) : PyList_New(size)), 0,
                           size, value.tag});
  } else {
    object = item_object(value, policy_);
    if (!object) {
      has_failed_ = true;
      throw std::runtime_error("a value has no Python form");
    }
  }
  // A container that this fills is in turn added to the one around it.
  while (!unfinished_.empty()) {
    Unfinished& parent = unfinished_.back();
    if (object) {
      (parent.tag == TW_TUPLE ? PyTuple_SetItem : PyList_SetItem)(
          parent.container.get(), parent.filled++, object.release());
    }
    if (parent.filled < parent.size) {
      return;
    }
    object =
        parent.tag == TW_DICT ? dictionary_of(parent.container.get()) : std::move(parent.container);
    unfinished_.pop_back();
  }
  root_ = std::move(object);
}

}  // namespace torchwick::runtime
