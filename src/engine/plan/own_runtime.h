// Gives a lean binary a runtime of its own, so that it needs only torch.
//
// The runtime at hand is this machine's, so a binary for another platform cannot have one.
#pragma once

#include "engine/plan/plan.h"
#include "toolchain/probe.h"

namespace torchwick {

// Sets the record's `runtime`, and what include/torchwick/glue/own_runtime.h needs.
void plan_own_runtime(const Spec& spec, const Toolchain& tools, Plan& plan);

// The record's `runtime` for a lean binary of a package. Without a compiler, it is taken to be
// built for this machine.
std::string predict_own_runtime(const Spec& spec, const ProbeContext& probes);

}  // namespace torchwick
