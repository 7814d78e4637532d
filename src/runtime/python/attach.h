// Attaching the runtime to the torch in this process.
#pragma once

#include <string>
#include <vector>

namespace torchwick::runtime {

// Imports torch and fills in `libtorch`, once. Throws, with the reason, if this torch cannot serve
// lean binaries at all.
void attach();

// The exports that this torch lacks and the layouts that do not hold, after checking them all.
std::vector<std::string> slow_features();

}  // namespace torchwick::runtime
