// Which standard header declares which name. torch's headers include nearly all of them, so much
// source uses a name without including its header.
#pragma once

#include "build/lean/scanner.h"

namespace torchwick {

std::set<std::string> standard_headers_for(const Names& names);

// Whether using this name, such as INT_MAX, is enough to get its header.
bool has_global_header(const std::string& name);

// Whether the source uses any of these space-separated names from namespace std.
bool uses_from_std(const Names& names, std::string_view list);

}  // namespace torchwick
