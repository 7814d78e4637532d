// A package's binary is linked once to learn what it imports, and then again for other machines.
#pragma once

#include "binary/facts.h"
#include "engine/plan/build_tools.h"

namespace torchwick {

// Its units take the place of the first plan's glue. It links the toolkit's libraries that torch
// happens to load, refuses unresolved symbols if it can, and where this system's C and C++
// libraries are newer than manylinux_2_28's, takes the forms of their symbols that those had.
// Its record has what only the first link could tell.
Plan plan_final_link(const Plan& first, const Binary& linked, const Spec& spec,
                     const BuildTools& tools, const Environment& environment);

// A binary that imports from CPython must leave those symbols unresolved. This plan supplies them,
// so that its link fails on any other. Its product is of no use.
std::optional<Plan> plan_trial_link(const Plan& final, const Binary& linked);

}  // namespace torchwick
