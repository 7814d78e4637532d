// A binary's calls of ATen operators, matched with the running torch's schemas and sent on by the
// best route that there is.
#pragma once

#include <torchwick/abi.h>

#include <span>

namespace torchwick::runtime {

// Beside the letters in abi.h, `returns` may be B, a SymBool. Throws torch's own exceptions.
void call_operator(tw_operator& op, uint32_t flags, std::span<const tw_value> arguments,
                   tw_value* results);

// False if such a call would go through Python. Throws if it cannot be made at all.
bool is_called_directly(const tw_operator& op, size_t argument_count);

}  // namespace torchwick::runtime
