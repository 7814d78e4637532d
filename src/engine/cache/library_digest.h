// A link takes nothing from a shared library but its name, symbols and versions. So these stand for
// a large one, of which they are a hundredth. Its code is read anew whenever a binary is loaded.
#pragma once

#include <string>

namespace torchwick {

// Nothing unless it is a large and sound 64-bit shared library.
std::string library_digest(const std::string& path);

}  // namespace torchwick
