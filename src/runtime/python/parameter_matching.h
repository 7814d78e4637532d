// Matching a call's arguments to the parameters of an overload that is not plain. The plain ones
// take a quicker way, in dispatch.cpp.
#pragma once

#include "runtime/python/function.h"

namespace torchwick::runtime {

// A tuple with an object for each parameter, or null if they do not match.
Reference match_parameters(const Overload& overload, const Call& call);

}  // namespace torchwick::runtime
