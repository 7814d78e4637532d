// pybind11/stl.h.
#pragma once

#include <torchwick_lean/module.h>
#include <torchwick_lean/stl_casters.h>

#ifdef TORCHWICK_USES_OBJECTS
#include <torchwick_lean/py_containers.h>
#endif
