// The less common functions and macros of c10/cuda. cuda.h includes this.
#pragma once

#include <torchwick_lean/aten_table.h>

#define C10_CUDA_ERROR_HANDLED(expression) expression
#define C10_CUDA_CLEAR_ERROR() static_cast<void>(cudaGetLastError())
#define C10_CUDA_IGNORE_ERROR(expression) \
  do {                                    \
    if ((expression) != cudaSuccess) {    \
      C10_CUDA_CLEAR_ERROR();             \
    }                                     \
  } while (0)
#define C10_CUDA_CHECK_WARN(expression)                                                     \
  do {                                                                                      \
    if (const cudaError_t torchwick_status = expression; torchwick_status != cudaSuccess) { \
      C10_CUDA_CLEAR_ERROR();                                                               \
      TORCH_WARN("CUDA warning: ", cudaGetErrorString(torchwick_status))                    \
    }                                                                                       \
  } while (0)

namespace c10::cuda {
inline namespace torchwick_v1 {

inline cudaError_t MaybeSetDevice(DeviceIndex device) {
  return static_cast<cudaError_t>(torchwick::lean::act(
      TW_CUDA_MAYBE_SET_DEVICE, {torchwick::lean::make_value(TW_INT, device)}));
}
inline DeviceIndex ExchangeDevice(DeviceIndex device) {
  return static_cast<DeviceIndex>(torchwick::lean::exchange_device({kCUDA, device}));
}
inline cudaError_t GetDevice(DeviceIndex* device) {
  int number = -1;
  const cudaError_t status = cudaGetDevice(&number);
  if (status == cudaSuccess) {
    *device = current_device();  // which torch may have chosen and not yet set
  }
  return status;
}

inline void stream_synchronize(cudaStream_t stream) {
  const tw_stream known = getStreamFromExternal(stream, current_device()).torchwick_stream();
  torchwick::lean::check(torchwick::lean::runtime()->cuda_synchronize_stream(&known));
}

inline int CUDAStream::priority() const {
  const CUDAGuard guard(device());
  int level = 0;
  C10_CUDA_CHECK(cudaStreamGetPriority(stream(), &level));
  return level;
}

class OptionalCUDAStreamGuard {
 public:
  explicit OptionalCUDAStreamGuard() = default;
  explicit OptionalCUDAStreamGuard(Stream stream) { reset_stream(stream); }
  explicit OptionalCUDAStreamGuard(std::optional<Stream> stream) {
    if (stream) {
      reset_stream(*stream);
    }
  }

  void reset_stream(Stream stream) {
    guard_ ? guard_->reset_stream(stream) : static_cast<void>(guard_.emplace(stream));
  }
  void reset() { guard_.reset(); }

 private:
  std::optional<CUDAStreamGuard> guard_;
};

}  // namespace torchwick_v1
}  // namespace c10::cuda

namespace at::cuda {
inline namespace torchwick_v1 {

inline bool check_device(TensorList tensors) {
  for (const Tensor& tensor : tensors) {
    if (tensor.device() != Device(kCUDA, current_device())) {
      return false;
    }
  }
  return true;
}

}  // namespace torchwick_v1
}  // namespace at::cuda
