// Why Windows cannot load a DLL. Its own message names neither the DLL nor the function.
#pragma once

#include "binary/facts.h"
#include "compat/rules/finding.h"
#include "compat/rules/here.h"
#include "support/environment.h"

namespace torchwick {

// What the binary and the DLLs that it leads to import in vain, once torch has been imported.
// Functions that it takes from torch itself are left to the checks of torch.
Findings check_dlls(const Binary& binary, const Here& here, const Environment& environment);

// The file that failed to load, as an error and its traceback tell it; empty if they do not.
std::string dll_named_in(const std::string& text);

}  // namespace torchwick
