// From a spec and its tools to a plan. Planning reads source files, and runs no program.
//
// A plan starts as lean or full. The GPU kit then adds its part, the platform its own, and last
// comes what depends on whether the binary stays on this machine or goes into a wheel.
#pragma once

#include "engine/plan/build_tools.h"

namespace torchwick {

struct LeanChoices {
  bool for_one_release = false;  // rather than for every torch
  Strings unforeseen_headers = {};
  Strings lacking_in_thrust = {};  // see lean/old_thrust.h
};

// Throws NotLean if the source shows that it needs torch's headers.
Plan plan_lean(const Spec& spec, const BuildTools& tools, const Environment& environment,
               const LeanChoices& choices = {});

// The start of that: a unit for each source, and nothing of the glue or the link.
Plan plan_lean_units(LeanSources lean, const Spec& spec, const BuildTools& tools);

// Has a CUDA unit, whose source has these names, start with what an older Thrust gave it. False if
// that is nothing, or if it does so already.
bool supply_old_thrust(const Names& names, const Toolchain& tools, Unit& unit);

// `reason` is why it is not lean. With `stable_target`, the source keeps to that release's stable
// interface.
Plan plan_full(const Spec& spec, const BuildTools& tools, const Environment& environment,
               const std::string& reason, const Version& stable_target = {});

}  // namespace torchwick
