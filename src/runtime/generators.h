// The table's entries for random number generators. A tw_generator is a c10::GeneratorImpl.
#pragma once

#include <torchwick/abi.h>

namespace torchwick::runtime {

void add_generator_entries(tw_table& table);

}  // namespace torchwick::runtime
