// Flags that an older project passes, and that today's headers or nvcc refuse. Their meaning is
// certain, so they are brought up to date.
#pragma once

#include "toolchain/cuda_kit.h"

namespace torchwick {

// Raises each -std that is older than C++ `year`, such as 17. Gives what to tell the user.
std::string raise_standard(Strings& flags, int year);

// Takes out the architectures that are older than any that the kit has, and adds their names to
// `dropped`.
void drop_old_architectures(Strings& flags, const CudaKit& kit, Strings& dropped);
// The same for a list such as TORCH_CUDA_ARCH_LIST. If an old entry had PTX, which served all later
// GPUs, the kit's oldest architecture takes that over.
std::string without_old_architectures(const std::string& list, const CudaKit& kit,
                                      Strings& dropped);

}  // namespace torchwick
