// Has the compilers parse the units of a lean plan, and gathers all that they refuse.
//
// A missing header would stop a compiler at once, so a stand-in takes its place. What is found in a
// unit is cached as its object would be.
#pragma once

#include "engine/exec/workspace.h"

namespace torchwick {

// `scanned` has one entry for each unit.
Obstacles check_syntax(Plan plan, const std::vector<ScannedSource>& scanned,
                       const Catalogue& catalogue, bool with_device_code, Workspace& workspace);

}  // namespace torchwick
