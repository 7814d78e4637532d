// Facts from a 64-bit little-endian ELF file, read without loading it.
#pragma once

#include "binary/facts.h"
#include "support/bytes.h"

namespace torchwick {

// Whether a file that starts with these 20 or more bytes is such a library or program, rather than
// an object file or code for a GPU.
bool is_linked_elf(std::string_view start);

// The text of torchwick's note among these; a DLL has the same note in a section of its own.
std::string find_record(std::string_view notes);

Binary parse_elf(const Bytes& file, Depth depth);

struct ElfFacts {
  std::string record;  // the text of torchwick's note; empty if another tool built the file
  Strings modules;     // each NAME of an exported PyInit_NAME
};

// What loading needs. A file that is neither ELF nor a DLL, or is cut short, is a UsageError.
ElfFacts read_elf(const std::string& path);

}  // namespace torchwick
