// Holding the operators that a lean binary calls against a torch.
#pragma once

#include "compat/rules/finding.h"
#include "compat/rules/needs.h"

namespace torchwick {

// It goes by the files of `torch` if those are at hand, and otherwise by what `release` is known to
// have. `torch` may be null.
std::optional<Finding> check_operators(const TorchNeed& need, const Version& release,
                                       const TorchView* torch);

}  // namespace torchwick
