// The table's entry for torch's settings.
#include <cstdlib>

#include "runtime/libtorch/cuda.h"
#include "runtime/libtorch/guards.h"
#include "runtime/libtorch/shim.h"
#include "runtime/libtorch/symbols.h"
#include "runtime/table/entries.h"
#include "runtime/table/errors.h"

namespace torchwick::runtime {
namespace {

int64_t promoted_dtype(uint8_t a, uint8_t b) {
  if (a == TW_DTYPE_UNDEFINED || b == TW_DTYPE_UNDEFINED) {
    return TW_DTYPE_UNDEFINED;
  }
  const int64_t undefined = libtorch->undefined_dtype;
  const int64_t promoted = a == undefined || b == undefined ? -1 : symbols::promote_types(a, b);
  return promoted < 0 ? undefined : promoted;
}

int64_t read_state(int32_t state, int64_t argument) {
  switch (state) {
    case TW_TORCH_MINOR:
      return std::strtol(libtorch->version.c_str() + 2, nullptr, 10);
    case TW_GRAD_ENABLED:
      return shim::grad_enabled();
    case TW_INFERENCE_ENABLED:
      return symbols::inference_enabled();
    case TW_THREAD_COUNT: {
      uint32_t count = 1;
      shim::thread_count(&count);
      return count;
    }
    case TW_THREAD_NUMBER:
      return thread_number();
    case TW_IN_PARALLEL_REGION:
      return in_parallel_region();
    case TW_DETERMINISTIC:
      return symbols::read_setting(symbols::is_deterministic);
    case TW_DETERMINISTIC_WARN_ONLY:
      return symbols::read_setting(symbols::determinism_only_warns);
    case TW_CUBLAS_TF32:
      return symbols::read_setting(symbols::allows_cublas_tf32);
    case TW_CUDA_DEVICE_COUNT:
      return symbols::cuda_device_count();
    case TW_WARNS_ALWAYS:
      return symbols::warns_always();
    case TW_PROMOTED_DTYPE:
      return promoted_dtype(static_cast<uint8_t>(argument >> 8), static_cast<uint8_t>(argument));
    default:
      throw std::logic_error("unknown state " + std::to_string(state));
  }
}

// False if `state` is one that is only read.
bool change_state(int32_t state, int64_t argument) {
  switch (state) {
    case TW_SET_GRAD_ENABLED:
      shim::set_grad_enabled(argument != 0);
      return true;
    case TW_SET_THREAD_COUNT:
      symbols::set_thread_count(static_cast<int>(argument));
      return true;
    case TW_INITIALISE_THREADS:
      symbols::initialise_threads();
      return true;
    case TW_CUDA_SYNCHRONIZE:
      symbols::cuda_synchronize(argument);
      return true;
    case TW_CUDA_SEED:
      symbols::cuda_seed(argument);
      return true;
    case TW_CUDA_SEED_ALL:
      symbols::cuda_seed_all(argument);
      return true;
    case TW_CUDA_SET_DEVICE:
      cuda::set_device(static_cast<int8_t>(argument), false);
      return true;
    default:
      return false;
  }
}

}  // namespace

void add_state_entries(tw_table& table) {
  table.torch_state = [](int32_t state, int64_t argument, int64_t* out) {
    return guarded([&] { *out = change_state(state, argument) ? 0 : read_state(state, argument); });
  };
}

}  // namespace torchwick::runtime
