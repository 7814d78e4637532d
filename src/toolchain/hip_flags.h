// Flags that were written for nvcc, for a HIP compiler.
#pragma once

#include "support/text.h"

namespace torchwick {

struct HipFlags {
  Strings flags;
  Strings changes;  // such as "-DCUDA_X becomes -DHIP_X", for the log
};

// Only the names of macros and options change, never a path or a value. With `keeps_macros`, the
// user's own macros are set under both names. `common` were not written for nvcc alone, and stay.
HipFlags flags_for_hip(const Strings& flags, bool keeps_macros, Strings common = {});

// What torch for ROCm defines in every source.
Strings rocm_macros();

}  // namespace torchwick
