#include "runtime/conversions.h"

#include <algorithm>
#include <string_view>

#include "runtime/errors.h"
#include "runtime/format.h"
#include "runtime/libtorch.h"
#include "runtime/tensors.h"

namespace torchwick::runtime {
namespace {

bool is_tensor(PyObject* object) {
  auto* tensor_class = static_cast<PyObject*>(libtorch->tensor_class);
  return PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(tensor_class)) != 0;
}

bool type_is_one_of(PyObject* object, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, Py_TYPE(object)->tp_name) != names.end();
}

bool read_number(const tw_type& type, PyObject* object, bool convert, tw_value& out) {
  if (type.tag == TW_DOUBLE) {
    if (!convert && !PyFloat_Check(object) &&
        !(libtorch->ints_match_floats_exactly && PyLong_Check(object))) {
      return false;
    }
    out.d = PyFloat_AsDouble(object);
  } else if (!PyLong_Check(object) &&
             (PyFloat_Check(object) || (!convert && PyIndex_Check(object) == 0))) {
    return false;
  } else if (type.tag == TW_UINT) {
    out.i = static_cast<int64_t>(PyLong_AsUnsignedLong(object));
  } else {
    out.i = PyLong_AsLong(object);
  }

  const bool may_have_failed = type.tag == TW_DOUBLE ? out.d == -1.0 : out.i == -1;
  if (may_have_failed && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    if (!convert || PyNumber_Check(object) == 0) {
      return false;
    }
    const Reference number(type.tag == TW_DOUBLE ? PyNumber_Float(object) : PyNumber_Long(object));
    PyErr_Clear();
    return number && read_number(type, number.get(), false, out);
  }
  if (type.tag == TW_DOUBLE || type.bytes == 8) {
    return true;
  }
  const int64_t range = int64_t{1} << (8 * type.bytes);
  return type.tag == TW_UINT ? out.i >= 0 && out.i < range
                             : out.i >= -range / 2 && out.i < range / 2;
}

bool read_bool(PyObject* object, bool convert, tw_value& out) {
  if (!PyBool_Check(object) && !convert && !type_is_one_of(object, {"numpy.bool", "numpy.bool_"})) {
    return false;
  }
  const PyNumberMethods* methods = Py_TYPE(object)->tp_as_number;
  out.i = methods != nullptr && methods->nb_bool != nullptr ? methods->nb_bool(object) : -1;
  if (out.i < 0) {
    PyErr_Clear();
  }
  return out.i >= 0;
}

bool read_string(PyObject* object, tw_value& out) {
  Py_ssize_t size = 0;
  if (PyUnicode_Check(object)) {
    out.p = PyUnicode_AsUTF8AndSize(object, &size);
    if (out.p == nullptr) {
      PyErr_Clear();
      return false;
    }
  } else if (PyBytes_Check(object)) {
    out.p = PyBytes_AS_STRING(object);
    size = PyBytes_GET_SIZE(object);
  } else if (PyByteArray_Check(object)) {
    out.p = PyByteArray_AS_STRING(object);
    size = PyByteArray_GET_SIZE(object);
  } else {
    return false;
  }
  out.size = size;
  return true;
}

bool is_list_like(PyObject* object, bool convert) {
  if (PySequence_Check(object) != 0) {
    return !PyUnicode_Check(object) && !PyBytes_Check(object);
  }
  return convert &&
         (PyGen_Check(object) || PyAnySet_Check(object) ||
          type_is_one_of(object, {"dict_keys", "dict_values", "dict_items", "map", "zip"}));
}

std::string joined_annotations(const tw_type& type, bool is_result) {
  std::string text;
  for (int32_t i = 0; i < type.item_count; ++i) {
    text += (i == 0 ? "" : ", ") + annotation(*type.items[i], is_result);
  }
  return text;
}

std::string plain_annotation(const tw_type& type, bool is_result) {
  constexpr std::string_view kSupportsInt = "typing.SupportsInt";
  switch (type.tag) {
    case TW_BOOL:
      return "bool";
    case TW_INT:
    case TW_UINT:
      return is_result ? "int" : libtorch->int_annotation;
    case TW_DOUBLE:
      if (is_result || !libtorch->int_annotation.starts_with(kSupportsInt)) {
        return "float";
      }
      return "typing.SupportsFloat" + libtorch->int_annotation.substr(kSupportsInt.size());
    case TW_STRING:
      return "str";
    case TW_TENSOR:
      return "torch.Tensor";
    case TW_INTS:
      return "Tuple[int, ...]";
    case TW_LIST:
      return (is_result ? "list[" : "collections.abc.Sequence[") +
             joined_annotations(type, is_result) + "]";
    case TW_TUPLE:
      return "tuple[" + (type.item_count == 0 ? "()" : joined_annotations(type, is_result)) + "]";
    default:
      return "None";
  }
}

}  // namespace

bool ArgumentReader::read(const tw_type& type, PyObject* object, tw_value& out) {
  if (type.optional != 0 && object == Py_None) {
    out = {};
    return true;
  }
  out.tag = type.tag;
  switch (type.tag) {
    case TW_TENSOR:
      if (!is_tensor(object)) {
        return false;
      }
      out.tensor = libtorch->handle(tensor_impl_of(object));
      return true;
    case TW_INT:
    case TW_UINT:
    case TW_DOUBLE:
      return read_number(type, object, convert_, out);
    case TW_BOOL:
      return read_bool(object, convert_, out);
    case TW_STRING:
      return read_string(object, out);
    case TW_INTS:
      return read_int_array(object, out);
    case TW_LIST:
    case TW_TUPLE:
      return read_sequence(type, object, out);
    default:
      return false;
  }
}

bool ArgumentReader::read_sequence(const tw_type& type, PyObject* object, tw_value& out) {
  const bool is_list = type.tag == TW_LIST;
  if (is_list ? !is_list_like(object, convert_) : PySequence_Check(object) == 0) {
    return false;
  }
  if (PySequence_Check(object) != 0 && PySequence_Size(object) < 0) {
    throw PythonError();
  }
  // A copy, since converting an item can run code that changes the original.
  PyObject* items = objects_.emplace_front(checked(PySequence_Tuple(object))).get();
  const Py_ssize_t size = PyTuple_GET_SIZE(items);
  if (!is_list && size != type.item_count) {
    return false;
  }
  std::vector<tw_value>& values = lists_.emplace_front(static_cast<size_t>(size));
  for (Py_ssize_t i = 0; i < size; ++i) {
    if (!read(*type.items[is_list ? 0 : i], PyTuple_GET_ITEM(items, i),
              values[static_cast<size_t>(i)])) {
      return false;
    }
  }
  out.p = values.data();
  out.size = size;
  return true;
}

bool ArgumentReader::read_int_array(PyObject* object, tw_value& out) {
  if (!PyTuple_Check(object) && !PyList_Check(object)) {
    return false;
  }
  const Reference items = checked(PySequence_Tuple(object));
  std::vector<int64_t>& numbers = arrays_.emplace_front();
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(items.get()); ++i) {
    PyObject* item = PyTuple_GET_ITEM(items.get(), i);
    int64_t& number = numbers.emplace_back();
    if (is_tensor(item)) {
      constexpr int32_t kLong = 4;
      read_item(libtorch->handle(tensor_impl_of(item)), kLong, &number);
    } else if (PyLong_Check(item)) {
      int overflow = 0;
      number = PyLong_AsLongLongAndOverflow(item, &overflow);
      if (overflow != 0) {
        PyErr_SetString(PyExc_ValueError, "Overflow when unpacking long long");
        throw PythonError();
      }
    } else {
      return false;
    }
  }
  out.p = numbers.data();
  out.size = static_cast<int64_t>(numbers.size());
  return true;
}

Reference to_python(const tw_value& value) {
  switch (value.tag) {
    case TW_NONE:
      return Reference(Py_NewRef(Py_None));
    case TW_BOOL:
      return checked(PyBool_FromLong(value.i));
    case TW_INT:
      return checked(PyLong_FromLongLong(value.i));
    case TW_UINT:
      return checked(PyLong_FromUnsignedLongLong(static_cast<uint64_t>(value.i)));
    case TW_DOUBLE:
      return checked(PyFloat_FromDouble(value.d));
    case TW_STRING: {
      const std::string_view text = text_of(value);
      return checked(
          PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), nullptr));
    }
    case TW_TENSOR: {
      const RawTensor raw = libtorch->raw(value.tensor);
      return checked(static_cast<PyObject*>(libtorch->wrap_tensor(&raw)));
    }
    default:
      throw std::logic_error("a value with tag " + std::to_string(value.tag) +
                             " has no Python form");
  }
}

std::string annotation(const tw_type& type, bool is_result) {
  return plain_annotation(type, is_result) + (type.optional != 0 ? " | None" : "");
}

}  // namespace torchwick::runtime

void tw_result_object::add(const tw_value& value) {
  using torchwick::runtime::checked;
  const bool is_container = value.tag == TW_LIST || value.tag == TW_TUPLE;
  torchwick::runtime::Reference object =
      is_container
          ? checked(value.tag == TW_LIST ? PyList_New(value.size) : PyTuple_New(value.size))
          : torchwick::runtime::to_python(value);
  PyObject* added = object.get();
  if (unfinished_.empty()) {
    root = std::move(object);
  } else {
    Unfinished& parent = unfinished_.back();
    if (PyList_Check(parent.container)) {
      PyList_SET_ITEM(parent.container, parent.filled++, object.release());
    } else {
      PyTuple_SET_ITEM(parent.container, parent.filled++, object.release());
    }
    if (parent.filled == Py_SIZE(parent.container)) {
      unfinished_.pop_back();
    }
  }
  if (is_container && value.size > 0) {
    unfinished_.push_back({added, 0});
  }
}
