#include "runtime/libtorch/python_values.h"

#include <torchwick/abi_boxed.h>

#include "runtime/cpython/embedded.h"
#include "runtime/libtorch/generator_handles.h"
#include "runtime/libtorch/python_objects.h"
#include "runtime/libtorch/python_route.h"
#include "runtime/libtorch/symbolic.h"

namespace torchwick::runtime {
namespace {

tw_value container_from_python(const tw_type& type, PyObject* object, ValueStore& store) {
  PyObject* items = (type.tag == TW_DICT ? call_embedded("route.keys_and_values", "O", object)
                                         : checked(PySequence_Tuple(object)))
                        .release();
  store.adopt(items, release_handle);
  const auto size = static_cast<size_t>(PyTuple_Size(items));
  const std::span values(store.allocate<tw_value>(size), size);
  for (size_t i = 0; i < size; ++i) {
    values[i] = value_from_python(type_at(type, i),
                                  PyTuple_GetItem(items, static_cast<Py_ssize_t>(i)), store);
  }
  return store.container(type, values);
}

tw_value any_number(PyObject* object) {
  const std::string_view name = type_name(type_of(object));
  const int64_t tag = name == "SymInt"     ? TW_SYMINT
                      : name == "SymFloat" ? TW_SYMFLOAT
                      : name == "SymBool"  ? TW_SYMBOOL
                                           : 0;
  return tag != 0 ? span_value(tag, object, 0) : number_of(object);
}

}  // namespace

tw_value value_from_python(const tw_type& type, PyObject* object, ValueStore& store) {
  tw_value value = {type.tag, {0}, {0}};
  if (object == Py_None || type.tag == TW_NONE) {
    return {};
  }
  if (is_list(type) || type.tag == TW_TUPLE || type.tag == TW_DICT) {
    return container_from_python(type, object, store);
  }
  switch (type.tag) {
    case TW_TENSOR:
      return tensor_value(is_tensor(object) ? tensor_in(object) : owned_tensor(object));
    case TW_STRING:
      return store.kept(text_value(to_string(object)));
    case TW_GENERATOR:
      return span_value(TW_GENERATOR, generator_in(object), 0);
    case TW_HANDLE:
      return span_value(TW_HANDLE, object, 0);
    case TW_ANY:
    case TW_CUSTOM:
      throw_no_route("an operator with a c10::IValue or a torch::class_");
    case TW_DTYPE:
    case TW_DEVICE:
    case TW_LAYOUT:
    case TW_MEMORY_FORMAT:
      return read_torch_value(object, value) ? value : number_for(type, number_of(object));
    default:
      return number_for(type, any_number(object));
  }
}

}  // namespace torchwick::runtime
