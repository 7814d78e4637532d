#include "runtime/libtorch/python_route.h"

#include <torchwick/abi_operators.h>

#include "runtime/cpython/embedded.h"
#include "runtime/libtorch/python_objects.h"
#include "runtime/libtorch/references.h"

namespace torchwick::runtime {
namespace {

template <class Item>
Reference routed_list(const tw_value& list, tw_value (*value_of)(Item)) {
  Reference items = checked(PyList_New(0));
  for (const Item& item :
       std::span(static_cast<const Item*>(list.p), static_cast<size_t>(list.size))) {
    append(items.get(), routed_object(value_of(item)));
  }
  return items;
}

tw_value value_of_word(int64_t word) {
  return word > TORCHWICK_LARGEST_HANDLE_WORD ? routed(word)
                                              : tw_value{TW_HANDLE, {word & INT64_MAX}, {0}};
}

}  // namespace

Reference routed_object(const tw_value& value) {
  const auto* numbers = static_cast<const int64_t*>(value.p);
  switch (value.tag) {
    case TW_DTYPE:
      return checked(
          PyLong_FromLongLong(value.i == TW_DTYPE_UNDEFINED ? libtorch->undefined_dtype : value.i));
    case TW_LAYOUT:
    case TW_MEMORY_FORMAT:
      return checked(PyLong_FromLongLong(value.i));
    case TW_POINTER:
      return checked(PyLong_FromUnsignedLongLong(static_cast<uint64_t>(value.i)));
    case TW_STRING:
      return to_text(text_of(value), "backslashreplace");
    case TW_TENSOR_SLOT:
      return tensor_object(*static_cast<const tw_tensor*>(value.p));
    case TW_INTS:
      return routed_list<int64_t>(value, routed<int64_t>);
    case TW_DOUBLES:
      return routed_list<double>(value, double_value);
    case TW_TENSORS:
      return routed_list<tw_tensor>(value, tensor_value);
    case TW_LIST:
      return routed_list<tw_value>(value, [](tw_value item) { return item; });
    case TW_TUPLE:
      return checked(PySequence_Tuple(routed_object({TW_LIST, {value.i}, {value.size}}).get()));
    case TW_DICT:
      return call_embedded("route.dictionary", "O",
                           routed_object({TW_LIST, {value.i}, {2 * value.size}}).get());
    case TW_SYMINTS:
      return routed_list<int64_t>(value, value_of_word);
    case TW_SYMINT:
    case TW_SYMFLOAT:
    case TW_SYMBOOL:
    case TW_HANDLE:
      return shared(static_cast<PyObject*>(const_cast<void*>(value.p)));
    case TW_BOOLS:
      return checked(Py_BuildValue("{sL}", "bools", static_cast<long long>(value.i)));
    case TW_STREAM:
      return call_embedded("values.stream", "Lii", static_cast<long long>(value.i),
                           int{static_cast<int8_t>(value.size >> 8)},
                           int{static_cast<int8_t>(value.size)});
    case TW_ELLIPSIS:
      return shared(Py_Ellipsis);
    case TW_SLICE:
      return checked(PySlice_New(routed_object(routed(numbers[0])).get(),
                                 routed_object(routed(numbers[1])).get(),
                                 routed_object(routed(numbers[2])).get()));
    default:
      return value_object(value);
  }
}

PythonCall::PythonCall(Need need, const char* function, std::span<const tw_value> arguments)
    : attached_(need) {
  // A destructor may get here while an exception is on its way to Python.
  const ExceptionAside pending;
  const Reference list = routed_object(span_value(TW_LIST, arguments.data(), arguments.size()));
  result_ = call_embedded("route.run", "OO", embedded(function).get(), list.get());
  if (type_of(result_.get()) == embedded("route.Unreachable").get()) {
    throw_no_route(to_string(attribute(result_.get(), "feature").get()));
  }
}

int64_t integer_of(PyObject* number) {
  const auto bits = static_cast<int64_t>(PyLong_AsUnsignedLongLongMask(number));
  if (bits == -1 && PyErr_Occurred() != nullptr) {
    throw PythonError();
  }
  return bits;
}

tw_value number_of(PyObject* number) {
  if (is_instance(number, PyFloat_Type)) {
    return double_value(PyFloat_AsDouble(number));
  }
  if (is_instance(number, PyComplex_Type)) {
    const PyComplex parts = PyComplex_AsCComplex(number);
    tw_value value = double_value(parts.real);
    value.tag = TW_COMPLEX;
    value.imaginary = parts.imaginary;
    return value;
  }
  if (!is_instance(number, PyLong_Type)) {
    throw std::runtime_error(
        "a lean extension cannot hold a symbolic scalar; rebuild it with headers=\"full\"");
  }
  int overflow = 0;
  PyLong_AsLongLongAndOverflow(number, &overflow);
  const int64_t tag = type_of(number) == PyBool_Type ? TW_BOOL : overflow > 0 ? TW_UINT : TW_INT;
  return {tag, {integer_of(number)}, {0}};
}

tw_tensor owned_tensor(PyObject* tensor) {
  if (tensor == Py_None) {
    return nullptr;
  }
  if (!is_tensor(tensor)) {
    throw_no_route(std::string("a tensor in place of a ") + type_name(type_of(tensor)));
  }
  tw_tensor handle = tensor_in(tensor);
  retain_tensor(handle);
  return handle;
}

}  // namespace torchwick::runtime
