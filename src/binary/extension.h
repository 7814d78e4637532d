// The little that must be known of a binary in order to load it.
#pragma once

#include "record/build_record.h"

namespace torchwick {

struct ExtensionFacts {
  BuildRecord record;  // empty if another tool built the file
  Strings modules;     // each NAME of an exported PyInit_NAME
};

// A file that is neither ELF nor a DLL, or is cut short, is a UsageError.
ExtensionFacts read_extension(const std::string& path);

}  // namespace torchwick
