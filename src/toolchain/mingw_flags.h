// A project's flags for Windows are written for cl and link. These are the same flags for MinGW.
#pragma once

#include "support/text.h"

namespace torchwick {

// A flag that MinGW has no use for is left out. One that is not known stays, for MinGW to refuse.
Strings compile_flags_for_mingw(const Strings& flags);
Strings link_flags_for_mingw(const Strings& flags);

}  // namespace torchwick
