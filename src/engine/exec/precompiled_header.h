// Finds or makes the precompiled header that a plan names.
//
// It is too large to keep in each build directory, so it always goes to the user's cache. If it is
// pruned while in use, or cannot be made, the compiler reads the headers themselves.
#pragma once

#include "engine/cache/background_header.h"
#include "engine/exec/compilation.h"

namespace torchwick {

struct PrecompiledHeader {
  std::optional<Product> ready;
  std::optional<BackgroundHeader> started;  // by this build, for later ones
  std::vector<Job> jobs = {};               // make it for later builds; they cannot fail
};

PrecompiledHeader find_precompiled_header(const PrecompiledHeaderPlan& header, const Plan& plan,
                                          Workspace& workspace);

}  // namespace torchwick
