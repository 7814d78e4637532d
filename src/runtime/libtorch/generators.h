// What source does with a random number generator.
#pragma once

#include <torchwick/abi.h>

namespace torchwick::runtime {

// `action` is a tw_generator_action.
void act_on_generator(void* generator, int32_t action, int64_t argument, tw_value* out);

}  // namespace torchwick::runtime
