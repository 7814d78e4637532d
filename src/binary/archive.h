// Static libraries.
#pragma once

#include "support/text.h"

namespace torchwick {

// The symbols in the index of a System V archive.
Strings archive_symbols(const std::string& path);

}  // namespace torchwick
