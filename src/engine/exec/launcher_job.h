// Sends a compile through ccache or sccache.
#pragma once

#include "engine/exec/compilation.h"

namespace torchwick {

// `folder` is the job's own. False if the job is left as it was, since no compiler cache could
// follow its inputs.
bool pass_through_launcher(const Compilation& compilation, const std::string& folder, Job& job);

}  // namespace torchwick
