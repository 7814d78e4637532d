// Stands in for Python.h.
#pragma once

#include <math.h>
#include <torchwick_lean/base.h>

#ifdef TORCHWICK_USES_CPYTHON
#include <torchwick_lean/cpython_module.h>
#else
#include <torchwick_lean/empty_module.h>
#endif

#define PyModuleDef_HEAD_INIT \
  {                           \
  }
#define PyMODINIT_FUNC extern "C" C10_EXPORT PyObject*
