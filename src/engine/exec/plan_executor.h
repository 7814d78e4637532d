// Carries out a plan, taking objects from the cache where it can.
#pragma once

#include "engine/exec/workspace.h"

namespace torchwick {

// These throw JobFailure if the source is at fault, and NotLean if a lean plan turns out to read
// real headers.
Product make_binary(const Plan& plan, Workspace& workspace);
std::vector<Product> compile_units(const Plan& plan, Workspace& workspace);

}  // namespace torchwick
