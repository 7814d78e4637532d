// Flags that an older project passes, and that today's headers or nvcc refuse. Their meaning is
// certain, so they are brought up to date.
#pragma once

#include "toolchain/cuda_kit.h"

namespace torchwick {

// Raises each -std that is older than C++ `year`, such as 17. Gives what to tell the user.
std::string raise_standard(Strings& flags, int year);

// Takes out the architectures that are older than any that the kit has, and gives their names.
Strings drop_old_architectures(Strings& flags, const CudaKit& kit);

}  // namespace torchwick
