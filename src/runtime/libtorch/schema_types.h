// A binary's types as torch's schemas write them.
#pragma once

#include <torchwick/abi.h>

#include <string>

namespace torchwick::runtime {

std::string schema_type(const tw_type& type);

// The schema that torch infers from the kernel's C++ types, without a name.
std::string inferred_schema(const tw_function& kernel);
// Likewise. A method has one result, which may be None or a tuple.
std::string method_schema(const tw_function& method);

}  // namespace torchwick::runtime
