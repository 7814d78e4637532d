// A PyModuleDef for the running Python. It starts with an object's header, so it is made at run
// time.
#pragma once

#include "runtime/cpython/api.h"

namespace torchwick::runtime {

// What PyInit_NAME gives. `fill` is the module's body, and gives 0 or -1. The module does not need
// the GIL. Null if Python has failed. CPython needs it while its module may live, so it is kept.
PyObject* new_module_definition(const char* name, PyMethodDef* methods, int (*fill)(PyObject*),
                                const void* context);

// The `context` that a module was defined with.
const void* module_context(PyObject* module);

// PyModule_Create, for a definition with these fields.
PyObject* create_module(const char* name, const char* doc, Py_ssize_t state_size,
                        PyMethodDef* methods);

}  // namespace torchwick::runtime
