// c10::IValue, in which torch's dispatcher passes the arguments and results of a boxed call.
#pragma once

#include "runtime/libtorch/ivalue_references.h"
#include "runtime/libtorch/value_store.h"

namespace torchwick::runtime {

// The functions below rest on this.
extern const LayoutCheck ivalue_layout;

// Whether they can pass every type.
bool can_box_all();
// Whether they can pass the types of a function's arguments and results.
bool can_box(const tw_function& function);

// Of a list, as tw_boxed_facts has it.
tw_type item_type_of(const RawIValue& list);

// The caller owns it.
RawIValue boxed(const tw_type& type, const tw_value& value);
// The value may borrow from the item.
tw_value unboxed(const tw_type& type, const RawIValue& item, ValueStore& store);
// Pushes the items of a tuple, or any other one value, or nothing for the type TW_NONE.
void push_boxed(const tw_type& type, const tw_value& value, Stack& stack);
// Releases and removes the last items.
void drop(Stack& stack, size_t count);

}  // namespace torchwick::runtime
