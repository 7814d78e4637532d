// at::autocast
#pragma once

#include <torchwick/abi_operators.h>

namespace torchwick::runtime {

int64_t autocast_action(int32_t action, int8_t device_type, int64_t argument);
// The caller owns the result.
tw_tensor cached_cast(int8_t dtype, tw_tensor tensor, int8_t device_type);

}  // namespace torchwick::runtime
