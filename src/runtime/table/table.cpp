#include "runtime/table/table.h"

#include "runtime/libtorch/indexing.h"
#include "runtime/libtorch/operators.h"
#include "runtime/table/entries.h"
#include "runtime/table/errors.h"

namespace torchwick::runtime {

tw_table make_table() {
  tw_table table = {};
  table.version = TORCHWICK_TABLE_VERSION;
  add_aten_entries(table);
  add_cuda_entries(table);
  add_error_entries(table);
  add_generator_entries(table);
  add_scalar_entries(table);
  add_state_entries(table);
  add_tensor_entries(table);
  add_tensor_fact_entries(table);
  table.call_operator = [](tw_operator* op, uint32_t flags, const tw_value* arguments, size_t count,
                           tw_value* results) {
    return guarded([&] { call_operator(*op, flags, {arguments, count}, results); });
  };
  table.free_list = free_list;
  table.tensor_index = [](tw_tensor tensor, const tw_value* indices, size_t count,
                          const tw_value* source, tw_tensor* out) {
    return guarded([&] { *out = index(tensor, {indices, count}, source); });
  };
  return table;
}

}  // namespace torchwick::runtime
