// Indices in the two forms that libtorch takes: TensorIndex, and a list of optional tensors.
#pragma once

#include <torchwick/abi.h>

namespace torchwick::runtime {

// A c10::List<optional<Tensor>> of these TW_TENSORS, for release_last_reference.
void* new_index_list(const tw_value& tensors);

void add_indexing_entries(tw_table& table);

}  // namespace torchwick::runtime
