// Bound functions: Python callables that behave as pybind11's do.
#pragma once

#include <torchwick/abi.h>

#include "runtime/python.h"

namespace torchwick::runtime {

// Adds a function to a module, or an overload to the function that already has its name.
void define_function(PyObject* module, const tw_binary& binary, const tw_function& definition);

}  // namespace torchwick::runtime
