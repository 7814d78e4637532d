// The parts of torchwick._core that build, name and choose wheels.
#pragma once

#include <nanobind/nanobind.h>

namespace torchwick {

void bind_wheels(nanobind::module_& module);

}  // namespace torchwick
