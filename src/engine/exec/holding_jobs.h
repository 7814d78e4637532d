// Compiles only the host's side of a CUDA file, and puts its preprocessed text into the object, so
// that its kernels can be compiled on demand. See engine/kernels/held_source.h.
#pragma once

#include "engine/exec/preprocessed_file.h"

namespace torchwick {

std::vector<Job> holding_jobs(const std::shared_ptr<PreprocessedFile>& file);

}  // namespace torchwick
