// Calling a bound function from Python: choosing an overload, and running it.
#pragma once

#include "runtime/cpython/api.h"

namespace torchwick::runtime {

// The C function of every bound function. `self` is its record; see function_in.
PyObject* dispatch(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                   PyObject* keywords);

}  // namespace torchwick::runtime
