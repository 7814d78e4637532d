// The table's entries for CUDA devices, streams and errors.

#include "runtime/libtorch/cuda.h"
#include "runtime/table/entries.h"
#include "runtime/table/errors.h"

namespace torchwick::runtime {
namespace {

int32_t exchange_device(int32_t device) {
  return device == -1 ? cuda::current_device() : cuda::exchange_device(static_cast<int8_t>(device));
}

// Runs in destructors, so like torch's guard it reports nothing.
void restore_device(int32_t device) {
  if (tw_error error = guarded([&] { cuda::restore_device(static_cast<int8_t>(device)); })) {
    release_error(error);
  }
}

}  // namespace

void add_cuda_entries(tw_table& table) {
  table.cuda_exchange_device = [](int32_t device, int32_t* previous) {
    return guarded([&] { *previous = exchange_device(device); });
  };
  table.cuda_restore_device = restore_device;
  table.cuda_stream = [](int32_t kind, int32_t device, tw_stream* out) {
    return guarded([&] { *out = get_stream(kind, static_cast<int8_t>(device), *out); });
  };
  table.cuda_set_stream = [](const tw_stream* stream) {
    return guarded([&] { set_stream(*stream); });
  };
  table.cuda_synchronize_stream = [](const tw_stream* stream) {
    return guarded([&] { synchronize(*stream); });
  };
  table.cuda_blas_handle = [](void** out) {
    return guarded([&] { *out = cuda::blas_handle(true); });
  };
  table.cuda_blas_lt_handle = [](void** out) {
    return guarded([&] { *out = cuda::blas_lt_handle(); });
  };
  table.cuda_blas_status_name = [](int32_t status, const char** out) {
    return guarded([&] { *out = blas_status_name(status); });
  };
  table.cuda_error = [](int32_t status, const char* description, const tw_location* where) {
    return guarded([&] { throw_cuda_error(status, description, *where); });
  };
}

}  // namespace torchwick::runtime
