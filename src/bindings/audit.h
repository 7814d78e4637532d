// The auditor's part of torchwick._core.
#pragma once

#include <nanobind/nanobind.h>

namespace torchwick {

void bind_audit(nanobind::module_& module);

}  // namespace torchwick
