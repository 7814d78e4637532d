// AMD's GPU code, in the format that clang's "Offload Bundler" page describes.
#pragma once

#include "binary/facts.h"
#include "support/bytes.h"

namespace torchwick {

// Adds the bundles, plain or compressed, that follow one another in a .hip_fatbin section.
void read_offload_bundles(const Bytes& section, GpuCode& code);

}  // namespace torchwick
