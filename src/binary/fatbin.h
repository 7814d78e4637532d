// NVIDIA's GPU code. The format has no public description: the layout here agrees with what
// `cuobjdump` prints for the output of CUDA 11 to 13. Entry headers are never compressed.
#pragma once

#include "binary/facts.h"
#include "support/bytes.h"

namespace torchwick {

// Adds the fatbins that follow one another in a .nv_fatbin section, except those that can be seen
// to have no kernel, such as the one that nvcc adds when it links.
void read_fatbins(const Bytes& section, GpuCode& code);

}  // namespace torchwick
