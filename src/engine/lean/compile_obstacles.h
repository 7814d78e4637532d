// Reads every obstacle out of what a compiler said about one lean unit.
#pragma once

#include "engine/lean/diagnostics.h"
#include "engine/lean/obstacle.h"
#include "engine/lean/torch_names.h"

namespace torchwick {

// The header whose absence stopped the preprocessor; nothing for any other error.
std::string header_not_found(const Diagnostic& error);

// Errors that only follow from a missing name are left out, as are those that only follow from a
// missing header if `lacks_headers`.
Obstacles obstacles_among(const std::vector<Diagnostic>& errors, const TorchNames& index,
                          bool lacks_headers);

}  // namespace torchwick
