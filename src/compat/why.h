// Explains the errors that loading an extension or launching its kernels gives.
#pragma once

#include "compat/auditor.h"

namespace torchwick {

// One finding for each known error in the text, which may be a whole traceback or a bare symbol.
// The auditor must have been asked about this machine.
Findings explain_error(const std::string& text, Auditor& auditor);

}  // namespace torchwick
