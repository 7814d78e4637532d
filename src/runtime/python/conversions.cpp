#include "runtime/python/conversions.h"

#include <algorithm>
#include <string_view>

#include "runtime/libtorch/dtypes.h"
#include "runtime/libtorch/generator_handles.h"
#include "runtime/libtorch/python_objects.h"
#include "runtime/libtorch/scalars.h"
#include "runtime/libtorch/values.h"
#include "runtime/python/bound_objects.h"
#include "runtime/python/classes.h"
#include "runtime/table/errors.h"

namespace torchwick::runtime {
namespace {

bool type_is_one_of(PyObject* object, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, type_name(type_of(object))) != names.end();
}

bool read_number(const tw_type& type, PyObject* object, bool convert, tw_value& out) {
  if (type.tag == TW_DOUBLE) {
    // From pybind11 3.1, an int for a float is no conversion.
    if (!convert && !is_instance(object, PyFloat_Type) &&
        !(libtorch->has_pybind_3_1 && is_instance(object, PyLong_Type))) {
      return false;
    }
    out.d = PyFloat_AsDouble(object);
  } else if (!is_instance(object, PyLong_Type) &&
             (is_instance(object, PyFloat_Type) || (!convert && PyIndex_Check(object) == 0))) {
    return false;
  } else if (type.tag == TW_UINT) {
    out.i = static_cast<int64_t>(PyLong_AsUnsignedLongLong(object));
  } else {
    out.i = PyLong_AsLongLong(object);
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
  if (!is_instance(object, PyBool_Type) && !convert &&
      !type_is_one_of(object, {"numpy.bool", "numpy.bool_"})) {
    return false;
  }
  auto* truth = slot_of<int(PyObject*)>(type_of(object), Py_nb_bool);
  out.i = truth != nullptr ? truth(object) : -1;
  if (out.i < 0) {
    PyErr_Clear();
  }
  return out.i >= 0;
}

bool read_string(PyObject* object, tw_value& out) {
  Py_ssize_t size = 0;
  if (is_instance(object, PyUnicode_Type)) {
    out.p = PyUnicode_AsUTF8AndSize(object, &size);
    if (out.p == nullptr) {
      PyErr_Clear();
      return false;
    }
  } else if (is_instance(object, PyBytes_Type)) {
    const char* bytes = nullptr;
    PyBytes_AsStringAndSize(object, &bytes, &size);
    out.p = bytes;
  } else if (is_instance(object, PyByteArray_Type)) {
    out.p = PyByteArray_AsString(object);
    size = PyByteArray_Size(object);
  } else {
    return false;
  }
  out.size = size;
  return true;
}

bool is_list_like(PyObject* object, bool convert) {
  if (PySequence_Check(object) != 0) {
    return !is_instance(object, PyUnicode_Type) && !is_instance(object, PyBytes_Type);
  }
  return convert &&
         (is_instance(object, PyGen_Type) || is_instance(object, PySet_Type) ||
          is_instance(object, PyFrozenSet_Type) ||
          type_is_one_of(object, {"dict_keys", "dict_values", "dict_items", "map", "zip"}));
}

bool read_complex(PyObject* object, tw_value& out) {
  const PyComplex number = PyComplex_AsCComplex(object);
  if (number.real == -1.0 && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    return false;
  }
  out.d = number.real;
  out.imaginary = number.imaginary;
  return true;
}

}  // namespace

bool ArgumentReader::read(const tw_type& type, PyObject* object, tw_value& out) {
  if (type.optional != 0 && object == Py_None) {
    out = {};
    return convert_ || type.optional != TW_NULLABLE;
  }
  out.tag = type.tag;
  switch (type.tag) {
    case TW_TENSOR:
      if (!is_tensor(object)) {
        return false;
      }
      out.tensor = tensor_in(object);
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
    case TW_DOUBLES:
    case TW_TENSORS:
      return read_array(type, object, out);
    case TW_LIST:
    case TW_TUPLE:
      return read_sequence(type, object, out);
    case TW_DICT:
      return read_dictionary(type, object, out);
    case TW_DTYPE:
    case TW_DEVICE:
    case TW_LAYOUT:
    case TW_MEMORY_FORMAT:
      return read_torch_value(object, out);
    case TW_GENERATOR:
      out.p = generator_in(object);
      return out.p != nullptr;
    case TW_SCALAR:
      return read_scalar(object, out);
    case TW_COMPLEX:
      return read_complex(object, out);
    case TW_ENUM:
    case TW_OBJECT:
      return read_bound(bound_class_of(type), object, out);
    case TW_PYTHON:
      return read_converted(type, object, out);
    default:
      return false;
  }
}

bool ArgumentReader::read_converted(const tw_type& type, PyObject* object, tw_value& out) {
  tw_holder* holder = nullptr;
  throw_if(converter_of(type).load(object, convert_ ? 1 : 0, &holder));
  holders_.emplace_front(holder);
  out.p = holder;
  return holder != nullptr;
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
  const Py_ssize_t size = PyTuple_Size(items);
  if (is_list ? type.bytes != 0 && size != type.bytes - 1 : size != type.item_count) {
    return false;
  }
  std::vector<tw_value>& values = lists_.emplace_front(static_cast<size_t>(size));
  for (Py_ssize_t i = 0; i < size; ++i) {
    if (!read(*type.items[is_list ? 0 : i], PyTuple_GetItem(items, i),
              values[static_cast<size_t>(i)])) {
      return false;
    }
  }
  out.p = values.data();
  out.size = size;
  return true;
}

// Only a kernel takes these.
bool ArgumentReader::read_array(const tw_type& type, PyObject* object, tw_value& out) {
  const tw_type item = item_type(type);
  const tw_type* items[] = {&item};
  if (!read_sequence({TW_LIST, 0, 0, 1, items}, object, out)) {
    return false;
  }
  std::vector<int64_t>& words = arrays_.emplace_front();
  for (const tw_value& value : lists_.front()) {
    words.push_back(value.i);
  }
  out.p = words.data();
  return true;
}

bool ArgumentReader::read_dictionary(const tw_type& type, PyObject* object, tw_value& out) {
  if (!is_instance(object, PyDict_Type) &&
      (!convert_ || PyMapping_Check(object) == 0 || PyObject_HasAttrString(object, "items") == 0)) {
    return false;
  }
  PyObject* copy = objects_.emplace_front(checked(PyDict_New())).get();
  if (PyDict_Update(copy, object) != 0) {
    throw PythonError();
  }
  std::vector<tw_value>& values = lists_.emplace_front();
  PyObject* key = nullptr;
  PyObject* item = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(copy, &position, &key, &item) != 0;) {
    if (!read(*type.items[0], key, values.emplace_back()) ||
        !read(*type.items[1], item, values.emplace_back())) {
      return false;
    }
  }
  out.p = values.data();
  out.size = PyDict_Size(copy);
  return true;
}

bool ArgumentReader::read_int_array(PyObject* object, tw_value& out) {
  if (!is_instance(object, PyTuple_Type) && !is_instance(object, PyList_Type)) {
    return false;
  }
  const Reference items = checked(PySequence_Tuple(object));
  std::vector<int64_t>& numbers = arrays_.emplace_front();
  for (Py_ssize_t i = 0; i < PyTuple_Size(items.get()); ++i) {
    PyObject* item = PyTuple_GetItem(items.get(), i);
    int64_t& number = numbers.emplace_back();
    if (is_tensor(item)) {
      read_item(tensor_in(item), kLong, &number);
    } else if (is_instance(item, PyLong_Type)) {
      int overflow = 0;
      number = PyLong_AsLongLongAndOverflow(item, &overflow);
      if (overflow != 0) {
        PyErr_SetString(*PyExc_ValueError, "Overflow when unpacking long long");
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

}  // namespace torchwick::runtime
