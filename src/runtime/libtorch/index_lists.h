// c10::List<std::optional<at::Tensor>>, which operators such as `index` take.
#pragma once

#include <torchwick/abi.h>

#include "runtime/libtorch/exports.h"

namespace torchwick::runtime {

// c10::detail::ListImpl, and the c10::IValue of None and of a tensor.
extern const LayoutCheck index_list_layout;

// A list of these TW_TENSORS, for release_last_reference.
void* new_index_list(const tw_value& tensors);

}  // namespace torchwick::runtime
