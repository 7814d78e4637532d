// The default of an argument that an operator has gained since a binary was built.
#pragma once

#include <torchwick/abi.h>

#include "runtime/libtorch/operator_index.h"
#include "runtime/libtorch/operator_schema.h"

namespace torchwick::runtime {

// False unless it is of a form that the runtime reads. What `out` points at is never freed.
bool read_default(const SchemaArgument& argument, Parameter parameter, tw_value& out);

}  // namespace torchwick::runtime
