// Deflate through Python's isal package, which is about three times as fast as zlib. Unpacking is
// nearly all of a large wheel's audit.
#pragma once

#include "binary/inflate.h"

namespace torchwick {

// Null if the package is not installed. This is called with the GIL, and its result without.
FastInflate find_isal();

}  // namespace torchwick
