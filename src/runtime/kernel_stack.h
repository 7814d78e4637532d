// A kernel's arguments and results on the stack of torch's stable C interface.
//
// Each slot is 64 bits. A number or an enumerator is itself, and a device its type above its index.
// A tensor, a string and a list are handles, and an optional is null or points at a new slot.
// Whoever receives a slot owns what it refers to.
#pragma once

#include <torchwick/abi.h>

#include <cstdint>
#include <string>

namespace torchwick::runtime {

// Runs the kernel on the arguments in `stack`, and leaves its results there. Throws its error.
void call_on_stack(const tw_binary& binary, const tw_function& kernel, uint64_t* stack);

// The schema that torch infers from the kernel's C++ types, without a name.
std::string inferred_schema(const tw_function& kernel);

}  // namespace torchwick::runtime
