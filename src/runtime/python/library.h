// The table's entries for TORCH_LIBRARY.
#pragma once

#include <torchwick/abi.h>

namespace torchwick::runtime {

// Throws the failure of a block in this binary, if there was one.
void throw_if_registration_failed(const tw_binary& binary);

const tw_library_definition* library_block(tw_library library);

void add_library_entries(tw_table& table);

}  // namespace torchwick::runtime
