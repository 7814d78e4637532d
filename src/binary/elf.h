// Facts from a 64-bit little-endian ELF file, read without loading it.
#pragma once

#include "support/text.h"

namespace torchwick {

struct ElfFacts {
  std::string record;  // the text of torchwick's note; empty if another tool built the file
  Strings modules;     // each NAME of an exported PyInit_NAME
};

// A file that is not ELF, or is cut short, is a UsageError.
ElfFacts read_elf(const std::string& path);

}  // namespace torchwick
