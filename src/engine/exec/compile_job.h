// The job that compiles a unit.
#pragma once

#include "engine/exec/compilation.h"

namespace torchwick {

// When it ends, the compilation has its object. Its callbacks throw NotLean if a lean unit turns
// out to read real headers.
Job compile_job(Compilation& compilation);

// Writes the files that the unit's compile reads into `folder`, and gives its command.
Strings compile_command(Compilation& compilation, const std::string& folder);

// Each of gcc's garbage collections walks all of a precompiled header.
constexpr const char* kCollectLate = "--param=ggc-min-heapsize=1500000";

}  // namespace torchwick
