// Stores the build record in a binary, as an ELF note that can be read without loading it.
// The generated glue file defines TORCHWICK_RECORD, the record's text.
#pragma once

struct TorchwickNote {
  unsigned name_size;
  unsigned text_size;
  unsigned type;
  char name[12];
  char text[(sizeof(TORCHWICK_RECORD) + 3) / 4 * 4];
};

__attribute__((used, aligned(4),
               section(".note.torchwick"))) static const TorchwickNote torchwick_note = {
    sizeof("torchwick"), sizeof(TORCHWICK_RECORD), 1, "torchwick", TORCHWICK_RECORD};
