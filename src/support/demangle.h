// C++ symbols as source code would write them.
#pragma once

#include <string>

namespace torchwick {

// The symbol itself if it is not mangled by the Itanium rules.
std::string demangle(const std::string& symbol);

}  // namespace torchwick
