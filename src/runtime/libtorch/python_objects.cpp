#include "runtime/libtorch/python_objects.h"

#include <stdexcept>

#include "runtime/cpython/embedded.h"
#include "runtime/libtorch/generator_handles.h"
#include "runtime/libtorch/references.h"
#include "runtime/libtorch/shim.h"

namespace torchwick::runtime {
namespace {

Export<PyObject*(const RawTensor&)> wrap_tensor{"_Z16THPVariable_WrapRKN2at10TensorBaseE"};
Export<PyObject*(const RawDevice&)> wrap_device{"_Z13THPDevice_NewRKN3c106DeviceE"};
// These give a borrowed reference.
Export<PyObject*(int8_t)> dtype_object{"_ZN5torch11getTHPDtypeEN3c1010ScalarTypeE"};
Export<PyObject*(int8_t)> layout_object{"_ZN5torch12getTHPLayoutEN3c106LayoutE"};
Export<PyObject*(int8_t)> memory_format_object{
    "_ZN5torch5utils18getTHPMemoryFormatEN3c1012MemoryFormatE"};

// Releases whose shim cannot convert tensors, 2.10 to 2.13, all have the functions in
// torch._C._aoti.
Reference tensor_object_through_shim(const RawTensor& tensor) {
  if (shim::tensor_to_python) {
    PyObject* object = nullptr;
    if (shim::tensor_to_python(tensor, nullptr, &object) != 0) {
      throw_no_route("tensors as Python objects");
    }
    return Reference(object);
  }
  // Despite its name, the function there copies the tensor.
  return call_embedded("values.tensor_from_handle", "N", PyCapsule_New(&tensor, nullptr, nullptr));
}

bool tensor_object_layout_holds() {
  const OwnedTensor tensor(new_vector(1, kFloat));
  return body_of<tw_tensor>(tensor_object(tensor.get()).get()) == tensor.get();
}

// Each of these objects holds its value just after the header.
bool value_object_layout_holds() {
  const auto device = body_of<RawDevice>(libtorch->a_device);
  return body_of<int8_t>(libtorch->a_dtype) == kDouble &&
         body_of<int8_t>(libtorch->a_layout) == 2 &&
         body_of<int8_t>(libtorch->a_memory_format) == 3 && device.type == kMeta &&
         device.index == 3;
}

const LayoutCheck value_object_layout("value-objects", value_object_layout_holds);

struct ValueKind {
  int64_t tag;
  const char* name;
  PyObject* Libtorch::* example;
  const Export<PyObject*(int8_t)>* object;
};
constexpr ValueKind kValueKinds[] = {
    {TW_DTYPE, "dtype", &Libtorch::a_dtype, &dtype_object},
    {TW_LAYOUT, "layout", &Libtorch::a_layout, &layout_object},
    {TW_MEMORY_FORMAT, "memory_format", &Libtorch::a_memory_format, &memory_format_object},
    {TW_DEVICE, "device", &Libtorch::a_device, nullptr}};

const ValueKind& value_kind(int64_t tag) {
  const auto* found = std::ranges::find(kValueKinds, tag, &ValueKind::tag);
  if (found == std::end(kValueKinds)) {
    throw std::logic_error("a value with tag " + std::to_string(tag) + " has no Python form");
  }
  return *found;
}

Reference torch_value_object(const tw_value& value) {
  const ValueKind& kind = value_kind(value.tag);
  const auto number = static_cast<int8_t>(
      value.tag == TW_DTYPE && value.i == TW_DTYPE_UNDEFINED ? libtorch->undefined_dtype : value.i);
  const auto index = static_cast<int8_t>(value.size);
  if (kind.object != nullptr && *kind.object) {
    return shared((*kind.object)(number));
  }
  if (kind.object == nullptr && wrap_device && value_object_layout.holds()) {
    return checked(wrap_device({number, index}));
  }
  return call_embedded("values.object_of", "sii", kind.name, int{number}, int{index});
}

}  // namespace

const LayoutCheck tensor_object_layout("tensor-objects", tensor_object_layout_holds);

tw_tensor tensor_through_shim(PyObject* tensor) {
  RawTensor* handle = nullptr;
  if (!shim::tensor_from_python) {
    handle = static_cast<RawTensor*>(
        PyCapsule_GetPointer(call_embedded("values.handle_of_tensor", "O", tensor).get(), nullptr));
  } else if (shim::tensor_from_python(tensor, &handle) != 0) {
    throw_no_route("tensors from Python objects");
  }
  return OwnedTensor(adopt_handle(handle)).get();
}

Reference tensor_object(tw_tensor tensor) {
  if (tensor == nullptr) {
    return shared(Py_None);
  }
  return wrap_tensor ? checked(wrap_tensor({tensor})) : tensor_object_through_shim({tensor});
}

bool read_torch_value(PyObject* object, tw_value& out) {
  const ValueKind& kind = value_kind(out.tag);
  if (type_of(object) != type_of(libtorch->*kind.example)) {
    return false;
  }
  if (value_object_layout.holds()) {
    const auto* bytes = &body_of<int8_t>(object);
    out = {out.tag, {bytes[0]}, {out.tag == TW_DEVICE ? bytes[1] : 0}};
  } else {
    const Reference numbers = call_embedded("values.numbers_of", "sO", kind.name, object);
    out = {out.tag,
           {PyLong_AsLongLong(PyTuple_GetItem(numbers.get(), 0))},
           {PyLong_AsLongLong(PyTuple_GetItem(numbers.get(), 1))}};
  }
  return true;
}

Reference value_object(const tw_value& value) {
  switch (value.tag) {
    case TW_NONE:
      return shared(Py_None);
    case TW_BOOL:
      return checked(PyBool_FromLong(value.i));
    case TW_INT:
      return checked(PyLong_FromLongLong(value.i));
    case TW_UINT:
      return checked(PyLong_FromUnsignedLongLong(static_cast<uint64_t>(value.i)));
    case TW_DOUBLE:
      return checked(PyFloat_FromDouble(value.d));
    case TW_COMPLEX:
      return checked(PyComplex_FromDoubles(value.d, value.imaginary));
    case TW_TENSOR:
      return tensor_object(value.tensor);
    case TW_GENERATOR:
      return generator_object(value.p);
    default:
      return torch_value_object(value);
  }
}

}  // namespace torchwick::runtime
