// The table's entries for random number generators. A tw_generator is a c10::GeneratorImpl.
#pragma once

#include <torchwick/abi.h>

namespace torchwick::runtime {

// Both accept null.
void retain_generator(void* generator);
void release_generator(void* generator);

void add_generator_entries(tw_table& table);

}  // namespace torchwick::runtime
