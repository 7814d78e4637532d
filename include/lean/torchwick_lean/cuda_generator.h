// The CUDA generators, and reading a Philox state in a kernel.
#pragma once

#ifdef __HIP_PLATFORM_AMD__
#error "GPU generators for ROCm need torch's own headers"
#endif

#include <torchwick_lean/cuda.h>
#include <torchwick_lean/generator_impl.h>

#include <tuple>

namespace at::cuda::detail {
inline namespace torchwick_v1 {

inline const Generator& getDefaultCUDAGenerator(DeviceIndex device = -1) {
  TORCH_CHECK(device >= -1, "Device index must be -1 or non-negative, got ", +device);
  return torchwick::lean::default_generator(device);
}
inline Generator createCUDAGenerator(DeviceIndex device = -1) {
  TORCH_CHECK(device >= -1, "The device_index is invalid.");
  return torchwick::lean::obtain_generator(TW_GENERATOR_NEW, device);
}

}  // namespace torchwick_v1
}  // namespace at::cuda::detail

namespace at::cuda::philox {
inline namespace torchwick_v1 {

// The seed and the offset.
C10_HOST_DEVICE TORCHWICK_INLINE std::tuple<uint64_t, uint64_t> unpack(PhiloxCudaState state) {
  if (!state.captured_) {
    return {state.seed_.val, state.offset_.val};
  }
  return {*state.seed_.ptr, static_cast<uint64_t>(*state.offset_.ptr) + state.offset_intragraph_};
}

}  // namespace torchwick_v1
}  // namespace at::cuda::philox
