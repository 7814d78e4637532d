// pybind11's keep_alive: one object lives for at least as long as another.
#pragma once

#include "runtime/cpython/objects.h"

namespace torchwick::runtime {

void keep_alive(PyObject* keeper, PyObject* kept);

// For an instance of a bound class, once its C++ object is gone.
void drop_kept_by(PyObject* instance);

}  // namespace torchwick::runtime
