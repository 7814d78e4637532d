// A bound function's signatures, and the docstring and error that show them, as pybind11 has them.
#pragma once

#include <string>

#include "runtime/python/function.h"

namespace torchwick::runtime {

Overload make_overload(const tw_scope_object& scope, const tw_function& definition,
                       const tw_call_rules& rules);

std::string docstring(const Function& function);

// Sets the TypeError for a call that no overload takes.
void raise_mismatch(const Function& function, const Call& call);

// Sets the TypeError for a result that has no Python form. One that is set becomes its cause.
void raise_unconverted(const Overload& overload);

}  // namespace torchwick::runtime
