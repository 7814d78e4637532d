// Asking whether a stream is being captured into a CUDA graph. cuda.h includes this.
#pragma once

#include <torchwick_lean/cuda_functions.h>

namespace c10::cuda {
inline namespace torchwick_v1 {

enum class CaptureStatus : int { None = 0, Active = 1, Invalidated = 2 };

inline tw_value torchwick_printed(CaptureStatus status) {
  constexpr const char* kNames[] = {"cudaStreamCaptureStatusNone", "cudaStreamCaptureStatusActive",
                                    "cudaStreamCaptureStatusInvalidated"};
  return torchwick::lean::Text(kNames[static_cast<int>(status)]).value;
}
TORCHWICK_PRINTABLE(CaptureStatus)

inline CaptureStatus currentStreamCaptureStatusMayInitCtx() {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  C10_CUDA_CHECK(cudaStreamIsCapturing(getCurrentCUDAStream(), &status));
  return static_cast<CaptureStatus>(status);
}

class CUDAStreamCaptureModeGuard {
 public:
  CUDAStreamCaptureModeGuard(cudaStreamCaptureMode mode) : other_(mode) {
    C10_CUDA_CHECK(cudaThreadExchangeStreamCaptureMode(&other_));
  }
  CUDAStreamCaptureModeGuard(const CUDAStreamCaptureModeGuard&) = delete;
  CUDAStreamCaptureModeGuard& operator=(const CUDAStreamCaptureModeGuard&) = delete;
  ~CUDAStreamCaptureModeGuard() {
    C10_CUDA_CHECK_WARN(cudaThreadExchangeStreamCaptureMode(&other_));
  }

 private:
  cudaStreamCaptureMode other_;
};

}  // namespace torchwick_v1
}  // namespace c10::cuda

namespace at::cuda {
inline namespace torchwick_v1 {

inline CaptureStatus currentStreamCaptureStatus() { return currentStreamCaptureStatusMayInitCtx(); }

inline void assertNotCapturing(torchwick::lean::Text attempt) {
  const CaptureStatus status = currentStreamCaptureStatus();
  if (status != CaptureStatus::None) {
    using namespace torchwick::lean;
    const tw_location where = TORCHWICK_HERE;
    const tw_value parts[] = {
        attempt.value,
        printed(" during CUDA graph capture. If you need this call to be captured, please file an "
                "issue. Current cudaStreamCaptureStatus: "),
        printed(status)};
    rethrow(runtime()->error_new(TW_ERROR, &where, parts, 3));
  }
}

}  // namespace torchwick_v1
}  // namespace at::cuda
