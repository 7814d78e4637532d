// Operator libraries, built with lean and with full headers. Every case is an operator, in a
// namespace named after the extension; test_differential_libraries.py compares the two.
#include <ATen/ATen.h>
#include <ATen/autocast_mode.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/core/op_registration/op_registration.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

using at::Tensor;
using c10::SymInt;

#define NAMED(name) C10_STRINGIZE(TORCH_EXTENSION_NAME) "::" name
#define FRAGMENT(m) TORCH_LIBRARY_FRAGMENT(TORCH_EXTENSION_NAME, m)

#include "functions.h"
#include "kernels.h"
#include "symbols.h"
#include "values.h"
