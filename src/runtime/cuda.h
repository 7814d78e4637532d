// The table's entries for torch's CUDA streams, devices and errors.
#pragma once

#include <torchwick/abi.h>

namespace torchwick::runtime {

void add_cuda_entries(tw_table& table);

}  // namespace torchwick::runtime
