// The table's entries for random number generators.

#include "runtime/libtorch/generator_handles.h"
#include "runtime/libtorch/generators.h"
#include "runtime/table/entries.h"
#include "runtime/table/errors.h"

namespace torchwick::runtime {

void add_generator_entries(tw_table& table) {
  table.generator_retain = [](tw_generator generator) { retain_generator(generator); };
  table.generator_release = [](tw_generator generator) { release_generator(generator); };
  table.generator_action = [](tw_generator generator, int32_t action, int64_t argument,
                              tw_value* out) {
    return guarded([&] { act_on_generator(generator, action, argument, out); });
  };
}

}  // namespace torchwick::runtime
