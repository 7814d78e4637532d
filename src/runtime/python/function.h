// A bound function, which behaves as pybind11's do, and one call of it.
#pragma once

#include <torchwick/abi_python.h>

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
  std::vector<Reference> names;  // empty if it is plain and the arguments have none
  std::vector<Reference> defaults;
  std::vector<int32_t> flags;
  bool is_plain =
      true;  // each parameter takes one argument, by its place or its name, and none is kept alive
  int32_t positional_only = 0;
  int32_t policy = TW_POLICY_AUTOMATIC;
  std::vector<int32_t> kept = {};  // as in tw_call_rules
};

inline int32_t rest_taken_by(const tw_type& type) { return type.tag == TW_PYTHON ? type.bytes : 0; }

struct Function {
  std::string name;
  std::string doc;
  PyMethodDef method;
  const tw_scope_object* scope;
  bool is_constructor;
  bool is_operator;
  void (*release)(void* closure);  // may be null
  std::vector<Overload> overloads;
};

struct Call {
  std::span<PyObject* const> positional;
  PyObject* keywords;  // a tuple of names, or null; their values follow the positional ones

  PyObject* first() const { return positional.empty() ? nullptr : positional[0]; }
  Py_ssize_t keyword_count() const { return keywords != nullptr ? PyTuple_Size(keywords) : 0; }
  PyObject* keyword_value(Py_ssize_t i) const {
    return positional.data()[static_cast<Py_ssize_t>(positional.size()) + i];
  }
};

// A callable's `__self__`. Python pickles the callable as an attribute of whatever this pickles as.
inline Function*& function_in(PyObject* record) { return body_of<Function*>(record); }

}  // namespace torchwick::runtime
