// How a binary whose kernels are compiled on demand asks torchwick for one.
//
// Binaries stay in use after an upgrade, so nothing here changes. Another form needs another
// capsule.
#pragma once

#include <stddef.h>

#define TORCHWICK_KERNELS_MODULE "torchwick._load.on_demand"
#define TORCHWICK_KERNELS_CAPSULE "torchwick._load.on_demand.compiler_1"

typedef struct tw_kernel_request {
  const char* section;  // see src/engine/kernels/held_source.h
  size_t section_size;
  const char* file;    // the start of its record
  const char* kernel;  // its mangled name; null for the whole file
} tw_kernel_request;

// With neither code nor an error, there is no GPU to compile for.
typedef struct tw_kernel_code {
  const void* fatbin;  // it lasts as long as the process
  int is_whole_file;
  const char* error;  // it lasts until this thread's next request
} tw_kernel_code;

// Any thread may call it, with or without the GIL.
typedef tw_kernel_code (*tw_kernel_compiler)(const tw_kernel_request* request);
