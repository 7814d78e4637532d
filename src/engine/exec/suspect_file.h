// Before a whole build with torch's headers, tries the file whose lean error is probably its own.
#pragma once

#include "engine/exec/workspace.h"

namespace torchwick {

// Throws JobFailure if its first step fails too. A C++ file is compiled, and the cache then has its
// object. Of a CUDA file, only the host's side is parsed.
void try_suspect_file(const std::string& name, const Plan& plan, Workspace& workspace);

}  // namespace torchwick
