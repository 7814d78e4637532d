// c10::ivalue::Tuple, and what the runtime knows of a c10::Dict.
#pragma once

#include <span>

#include "runtime/libtorch/ivalue_references.h"

namespace torchwick::runtime {

// The functions below rest on this.
extern const LayoutCheck tuple_layout;

// It takes over the items.
RawIValue new_tuple(Stack items);
// Of a tuple or a list.
std::span<const RawIValue> items_in(const RawIValue& container);

// Of two lists, or of two dictionaries of one type.
void swap_contents(const RawIValue& one, const RawIValue& other);

}  // namespace torchwick::runtime
