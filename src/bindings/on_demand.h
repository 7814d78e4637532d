// Kernels that are compiled on demand: the function that binaries call, and `warm`.
#pragma once

#include <nanobind/nanobind.h>

namespace torchwick {

void bind_on_demand(nanobind::module_& module);

}  // namespace torchwick
