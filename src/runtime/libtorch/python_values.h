// Reads what torch's Python side gives to a binary. Unlike a bound function's arguments, it is
// known to have the right types.
#pragma once

#include "runtime/cpython/api.h"
#include "runtime/libtorch/value_store.h"

namespace torchwick::runtime {

// It needs the GIL. The value may borrow from the object.
tw_value value_from_python(const tw_type& type, PyObject* object, ValueStore& store);

}  // namespace torchwick::runtime
