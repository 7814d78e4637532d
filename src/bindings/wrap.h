// The part of torchwick._core behind `torchwick wrap`.
#pragma once

#include <nanobind/nanobind.h>

namespace torchwick {

void bind_wrap(nanobind::module_& module);

}  // namespace torchwick
