#include "runtime/table/guards.h"

#include <stdexcept>
#include <string>

#include "runtime/libtorch/guards.h"

namespace torchwick::runtime {

void enter_torch_guard(int32_t kind, int64_t argument, tw_guard& place) {
  switch (kind) {
    case TW_GUARD_INFERENCE:
      return enter<InferenceGuard>(place, argument != 0);
    case TW_GUARD_BELOW_AUTOGRAD:
      return enter<WithoutKeys>(place, WithoutKeys::kAutograd);
    case TW_GUARD_BELOW_VIEWS:
      return enter<WithoutKeys>(place, WithoutKeys::kAutogradAndViews);
    case TW_GUARD_PARALLEL:
      return enter<ParallelGuard>(place, static_cast<int>(argument));
    default:
      throw std::logic_error("unknown guard " + std::to_string(kind));
  }
}

}  // namespace torchwick::runtime
