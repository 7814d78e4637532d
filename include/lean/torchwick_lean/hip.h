// The names that source written for ROCm has for torch's streams and guards. cuda.h includes this.
#pragma once

#define C10_HIP_CHECK(expression) C10_CUDA_CHECK(expression)
#define C10_HIP_KERNEL_LAUNCH_CHECK() C10_CUDA_KERNEL_LAUNCH_CHECK()

namespace c10::hip {
inline namespace torchwick_v1 {

using HIPStream = cuda::CUDAStream;
using HIPStreamMasqueradingAsCUDA = cuda::CUDAStream;
using HIPGuardMasqueradingAsCUDA = cuda::CUDAGuard;
using OptionalHIPGuardMasqueradingAsCUDA = cuda::OptionalCUDAGuard;
using HIPStreamGuardMasqueradingAsCUDA = cuda::CUDAStreamGuard;

inline HIPStream getCurrentHIPStream(DeviceIndex device = -1) {
  return cuda::getCurrentCUDAStream(device);
}
inline HIPStream getCurrentHIPStreamMasqueradingAsCUDA(DeviceIndex device = -1) {
  return cuda::getCurrentCUDAStream(device);
}
inline HIPStream getDefaultHIPStream(DeviceIndex device = -1) {
  return cuda::getDefaultCUDAStream(device);
}
inline HIPStream getDefaultHIPStreamMasqueradingAsCUDA(DeviceIndex device = -1) {
  return cuda::getDefaultCUDAStream(device);
}

}  // namespace torchwick_v1
}  // namespace c10::hip

namespace at::hip {
using namespace c10::hip;
}
