// Chooses a header to precompile, and the units that can start with it. For a full build that is
// <torch/extension.h>, and for a lean one the standard headers.
#pragma once

#include "engine/plan/build_tools.h"
#include "engine/plan/plan.h"

namespace torchwick {

void plan_precompiled_header(const Spec& spec, const BuildTools& tools,
                             const Environment& environment, Plan& plan);

}  // namespace torchwick
