// Making the Python callable for a bound function.
#pragma once

#include <torchwick/abi_python.h>

#include "runtime/python/scope.h"

namespace torchwick::runtime {

// Adds a function to a scope, or an overload to the function that already has its name. A scope
// without an object holds nothing, so the function is given instead.
Reference define_function(const tw_scope_object& scope, const tw_function& definition,
                          const tw_call_rules& rules = {});

}  // namespace torchwick::runtime
