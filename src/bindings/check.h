// The part of torchwick._core behind `torchwick check`.
#pragma once

#include <nanobind/nanobind.h>

namespace torchwick {

void bind_check(nanobind::module_& module);

}  // namespace torchwick
