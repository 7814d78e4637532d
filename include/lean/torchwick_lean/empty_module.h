// As much of Python.h as the empty module needs that makes a library of operators importable. The
// fields that would need more take only null.
#pragma once

#include <torchwick_lean/error.h>

struct _object;  // NOLINT(bugprone-reserved-identifier): CPython's name
using PyObject = _object;

struct PyMethodDef {
  std::nullptr_t ml_name, ml_meth;
  int ml_flags;
  std::nullptr_t ml_doc;
};

struct PyModuleDef {
  tw_module m_base;
  const char* m_name;
  const char* m_doc;
  ptrdiff_t m_size;
  PyMethodDef* m_methods;
  std::nullptr_t m_slots, m_traverse, m_clear, m_free;
};

namespace torchwick::lean {

// Each caller has its own `Site`, and so its own `definition`.
template <class Site>
PyObject* empty_module(PyModuleDef* given, Site) {
  static const PyModuleDef* definition = given;
  const auto fill = [](tw_scope scope) {
    const tw_value doc = definition->m_doc != nullptr ? Text(definition->m_doc).value : tw_value{};
    return torchwick_table->module_set(scope, "__doc__", &doc);
  };
  given->m_base = {given->m_name, TW_MODULE_GIL_NOT_USED, &torchwick_binary, fill};
  const tw_table* table = torchwick_connect(1);
  return table != nullptr ? static_cast<PyObject*>(table->python_module(&given->m_base)) : nullptr;
}

}  // namespace torchwick::lean

#define PyModule_Create(definition) ::torchwick::lean::empty_module(definition, [] {})
#define PyModuleDef_Init(definition) PyModule_Create(definition)
