// Compiler caches, such as ccache and sccache, that stand in front of a compile.
#pragma once

#include "support/environment.h"
#include "support/text.h"

namespace torchwick {

// By its name, or by that of the program that it links to.
bool is_compiler_cache(const std::string& program);

// Takes such a cache off the front of a command, and gives it; nothing if there is none.
std::string take_compiler_cache(Strings& words);

// The program in TORCHWICK_LAUNCHER; nothing if that is not set.
std::string named_launcher(const Environment& environment);

}  // namespace torchwick
