#include "runtime/python/guard_entries.h"

#include "runtime/cpython/gil.h"
#include "runtime/table/errors.h"
#include "runtime/table/guards.h"

namespace torchwick::runtime {
namespace {

void enter_guard(int32_t kind, int64_t argument, tw_guard& place) {
  switch (kind) {
    case TW_GUARD_RELEASE_GIL:
      return enter<GilReleased>(place);
    case TW_GUARD_ACQUIRE_GIL:
      return enter<GilAcquired>(place);
    default:
      return enter_torch_guard(kind, argument, place);
  }
}

}  // namespace

void add_guard_entries(tw_table& table) {
  table.guard_enter = [](int32_t kind, int64_t argument, tw_guard* guard) {
    return guarded([&] { enter_guard(kind, argument, *guard); });
  };
  table.guard_leave = leave_guard;
}

}  // namespace torchwick::runtime
