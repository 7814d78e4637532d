// A bound function, which behaves as pybind11's do, and one call of it.
#pragma once

#include <torchwick/abi.h>

#include <span>
#include <string>
#include <vector>

#include "runtime/cpython/objects.h"
#include "runtime/python/scope.h"

namespace torchwick::runtime {

struct Overload {
  tw_function definition;  // its strings and parameters are not kept
  std::string signature;
  std::string doc;
  std::vector<Reference> names;  // empty if the arguments have none
  std::vector<Reference> defaults;
  std::vector<int32_t> flags;
};

struct Function {
  std::string name;
  std::string doc;
  PyMethodDef method;
  const tw_scope_object* scope;
  bool is_constructor;
  std::vector<Overload> overloads;
};

struct Call {
  std::span<PyObject* const> positional;
  PyObject* keywords;  // a tuple of names, or null; their values follow the positional ones

  Py_ssize_t keyword_count() const { return keywords != nullptr ? PyTuple_Size(keywords) : 0; }
  PyObject* keyword_value(Py_ssize_t i) const {
    return positional.data()[static_cast<Py_ssize_t>(positional.size()) + i];
  }
};

// A callable's `__self__`. Python pickles the callable as an attribute of whatever this pickles as.
inline Function*& function_in(PyObject* record) { return body_of<Function*>(record); }

}  // namespace torchwick::runtime
