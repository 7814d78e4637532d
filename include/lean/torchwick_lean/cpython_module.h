// A module that is written with Python.h alone: a table of functions, and PyModule_Create.
#pragma once

#include <torchwick_lean/cpython.h>

#define METH_VARARGS 0x1
#define METH_KEYWORDS 0x2
#define METH_NOARGS 0x4
#define METH_O 0x8
#define METH_FASTCALL 0x80

using PyCFunction = PyObject* (*)(PyObject*, PyObject*);
using PyCFunctionWithKeywords = PyObject* (*)(PyObject*, PyObject*, PyObject*);

inline namespace torchwick_v1_cpython {

struct PyMethodDef {
  const char* ml_name;
  PyCFunction ml_meth;
  int ml_flags;
  const char* ml_doc;
};

// The fields that would need more of Python take only null.
struct PyModuleDef {
  struct {
  } m_base;
  const char* m_name;
  const char* m_doc;
  Py_ssize_t m_size;
  PyMethodDef* m_methods;
  std::nullptr_t m_slots, m_traverse, m_clear, m_free;
};

inline PyObject* PyModule_Create(PyModuleDef* definition) {
  const tw_table* table = torchwick_connect(1);
  return table == nullptr ? nullptr
                          : static_cast<PyObject*>(table->python->module_create(
                                definition->m_name, definition->m_doc, definition->m_size,
                                definition->m_methods));
}

}  // namespace torchwick_v1_cpython
