// Each of these fills in one part of the table.
#pragma once

#include <torchwick/abi.h>

namespace torchwick::runtime {

void add_aten_entries(tw_table& table);
void add_cuda_entries(tw_table& table);
void add_error_entries(tw_table& table);
void add_generator_entries(tw_table& table);
void add_scalar_entries(tw_table& table);
void add_state_entries(tw_table& table);
void add_tensor_entries(tw_table& table);
void add_tensor_fact_entries(tw_table& table);

}  // namespace torchwick::runtime
