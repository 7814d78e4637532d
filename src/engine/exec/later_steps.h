// Chooses what follows nvcc's preprocessors for one file.
#pragma once

#include "engine/exec/compilation.h"
#include "engine/exec/nvcc_steps.h"

namespace torchwick {

// All of the file's jobs. The steps have their labels and callbacks, and their files are in
// `folder`.
//
// A shortened text may lack something, or a tool's output may not be as expected. So after any
// failure the file is compiled from its whole text, and only that compile's errors are reported.
std::vector<Job> jobs_for_steps(Compilation& compilation, const NvccSteps& steps,
                                const std::string& folder);

}  // namespace torchwick
