// Whether a question that source asks of a type could get another answer from a lean class.
#pragma once

#include "engine/lean/torch_names.h"
#include "engine/scan/names.h"

namespace torchwick {

bool may_see_lean(const Detection& detection, const Names& names, const TorchNames& index);

}  // namespace torchwick
