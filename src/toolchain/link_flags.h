// What the flags that users pass to the linker ask for.
#pragma once

#include "support/text.h"

namespace torchwick {

// The name in -lNAME, -l:libNAME.so or a path to libNAME.so.1; nothing for any other flag.
std::string library_named_by(std::string_view flag);

bool is_library_of_torch_or_python(std::string_view flag);

// The folders that -rpath gives the loader.
Strings run_path_in(const Strings& flags);

// Whether a link with these may succeed though a symbol is missing.
bool may_hide_missing_symbols(const Strings& flags);

}  // namespace torchwick
