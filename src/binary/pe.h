// Facts from a 64-bit Windows library or program, as Microsoft's "PE Format" describes it.
#pragma once

#include "binary/facts.h"
#include "support/bytes.h"

namespace torchwick {

// Whether the file has the headers of a 64-bit one.
bool is_pe64(const Bytes& file);

// Libraries' names are given in lower case, and an import by number is named as "#12".
Binary parse_pe(const Bytes& file, Depth depth);

}  // namespace torchwick
