// Symbolic numbers. They arise only while Python traces, and their arithmetic is in Python, so a
// handle is the torch.SymInt, SymFloat or SymBool itself.
#pragma once

#include <torchwick/abi_operators.h>

#include <string>

namespace torchwick::runtime {

inline bool is_symbolic(const tw_value& value) {
  return value.tag >= TW_SYMINT && value.tag <= TW_SYMINTS;
}

// From any thread.
void retain_handle(const void* handle);
void release_handle(const void* handle);

// Its value in this trace, which from then on is valid only for that value.
tw_value guarded_number(const tw_value& symbol);
std::string symbol_text(const tw_value& symbol);

// A number as a parameter of this type takes it: a plain type guards a symbol.
tw_value number_for(const tw_type& type, tw_value number);

// See abi_operators.h.
tw_value plain_extent(tw_tensor tensor, int32_t property, int64_t dimension);
tw_value plain_extents(tw_tensor tensor, int32_t property);

}  // namespace torchwick::runtime
