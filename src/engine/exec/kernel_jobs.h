// Compiles a CUDA file kernel by kernel.
//
// A first run of cicc, with every kernel's body left out, lists the kernels and writes the host's
// code for them. Those that the last compile has are taken from it, and the others are shared among
// the idle cores. If there is nothing to take and no idle core, one run with all bodies does both.
// That run is also made whenever the parts cannot show what the whole file would give.
#pragma once

#include "engine/exec/preprocessed_file.h"

namespace torchwick {

// Whether the steps' flags leave each kernel's code the same in a module of its own.
bool can_part_kernels(const NvccSteps& steps);

std::vector<Job> kernel_jobs(std::shared_ptr<PreprocessedFile> file);

}  // namespace torchwick
