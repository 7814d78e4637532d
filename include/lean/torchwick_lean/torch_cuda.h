// Namespace torch::cuda, which needs no CUDA header.
#pragma once

#include <torchwick_lean/device.h>

namespace at::cuda {}

namespace torch::cuda {
// Without <torch/cuda.h>, torch's headers have no such namespace, and the name finds this one.
using namespace at::cuda;

inline namespace torchwick_v1 {

inline c10::DeviceIndex device_count() {
  return static_cast<c10::DeviceIndex>(torchwick::lean::torch_state(TW_CUDA_DEVICE_COUNT));
}
inline bool is_available() { return device_count() > 0; }
inline void synchronize(int64_t device = -1) {
  torchwick::lean::torch_state(TW_CUDA_SYNCHRONIZE, device);
}
inline void manual_seed(uint64_t seed) {
  torchwick::lean::torch_state(TW_CUDA_SEED, static_cast<int64_t>(seed));
}
inline void manual_seed_all(uint64_t seed) {
  torchwick::lean::torch_state(TW_CUDA_SEED_ALL, static_cast<int64_t>(seed));
}

}  // namespace torchwick_v1
}  // namespace torch::cuda
