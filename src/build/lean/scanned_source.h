// A source, with the names that it and its own headers use under its flags.
#pragma once

#include "build/lean/scanner.h"

namespace torchwick {

struct ScannedSource {
  Source source;
  Strings flags;
  Strings real_folders;  // the user's include folders that hold torch's or Python's headers
  Names names;
};

ScannedSource scan_source(Source source, const Spec& spec, const Environment& environment);

}  // namespace torchwick
