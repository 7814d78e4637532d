// torch's CUDA streams, device guards and error checks.
#pragma once

#ifdef __HIP_PLATFORM_AMD__
#include <torchwick_lean/hip_names.h>
#else
#include <cuda_runtime.h>
#endif
#include <torchwick_lean/aten.h>

namespace torchwick::lean {

inline void check_cuda(cudaError_t status, tw_location where) {
  if (status != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    rethrow(runtime()->cuda_error(status, cudaGetErrorString(status), &where));
  }
}

inline bool is_ready(cudaError_t status) {
  if (status == cudaErrorNotReady) {
    static_cast<void>(cudaGetLastError());
    return false;
  }
  check_cuda(status, TORCHWICK_HERE);
  return true;
}

// Makes `device` current and gives the index that was. An index of -1 changes nothing.
inline int32_t exchange_device(c10::Device device) {
  TORCH_CHECK(device.is_cuda(),
              "CUDAGuardImpl initialized with non-CUDA DeviceType: ", device.type());
  int32_t previous = -1;
  check(runtime()->cuda_exchange_device(device.index(), &previous));
  return previous;
}

}  // namespace torchwick::lean

#define C10_CUDA_CHECK(expression)                             \
  do {                                                         \
    ::torchwick::lean::check_cuda(expression, TORCHWICK_HERE); \
  } while (0)
#define AT_CUDA_CHECK(expression) C10_CUDA_CHECK(expression)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())

namespace c10::cuda {
inline namespace torchwick_v1 {

class CUDAStream {
 public:
  CUDAStream(tw_stream_kind kind, DeviceIndex device) {
    torchwick::lean::check(torchwick::lean::runtime()->cuda_stream(kind, device, &stream_));
  }

  CUDAStream(cudaStream_t external, DeviceIndex device) : stream_{0, external, device} {
    torchwick::lean::check(
        torchwick::lean::runtime()->cuda_stream(TW_STREAM_EXTERNAL, device, &stream_));
  }

  explicit CUDAStream(Stream stream);

  Stream unwrap() const { return {Stream::UNSAFE, device(), id()}; }
  operator Stream() const { return unwrap(); }
  DeviceType device_type() const { return kCUDA; }
  bool query() const;
  cudaStream_t stream() const { return static_cast<cudaStream_t>(stream_.handle); }
  operator cudaStream_t() const { return stream(); }
  int64_t id() const { return stream_.id; }
  DeviceIndex device_index() const { return static_cast<DeviceIndex>(stream_.device); }
  Device device() const { return {kCUDA, device_index()}; }
  void synchronize() const;
#if defined(TORCHWICK_USES_CUDA_FUNCTIONS) && !defined(__HIP_PLATFORM_AMD__)
  int priority() const;
#endif

  bool operator==(const CUDAStream& other) const {
    return stream_.id == other.stream_.id && stream_.device == other.stream_.device;
  }
  bool operator!=(const CUDAStream& other) const { return !(*this == other); }

  const tw_stream& torchwick_stream() const { return stream_; }

 private:
  tw_stream stream_;
};

// torch prints a stream by name; the conversion above would print its address.
void torchwick_printed(CUDAStream) = delete;
#ifdef TORCHWICK_USES_STREAMS
void operator<<(std::ostream&, const CUDAStream&) = delete;
#endif

inline CUDAStream getCurrentCUDAStream(DeviceIndex device = -1) {
  return {TW_STREAM_CURRENT, device};
}
inline CUDAStream getDefaultCUDAStream(DeviceIndex device = -1) {
  return {TW_STREAM_DEFAULT, device};
}
inline CUDAStream getStreamFromPool(bool high_priority = false, DeviceIndex device = -1) {
  return {high_priority ? TW_STREAM_POOL_HIGH_PRIORITY : TW_STREAM_POOL, device};
}
CUDAStream getStreamFromPool(int priority, DeviceIndex device = -1) = delete;
inline CUDAStream getStreamFromExternal(cudaStream_t stream, DeviceIndex device) {
  return {stream, device};
}
inline void setCurrentCUDAStream(CUDAStream stream) {
  torchwick::lean::check(torchwick::lean::runtime()->cuda_set_stream(&stream.torchwick_stream()));
}
inline DeviceIndex current_device() {
  return static_cast<DeviceIndex>(torchwick::lean::exchange_device(kCUDA));
}

inline DeviceIndex device_count() {
  return static_cast<DeviceIndex>(torchwick::lean::torch_state(TW_CUDA_DEVICE_COUNT));
}
inline void set_device(DeviceIndex device) {
  torchwick::lean::torch_state(TW_CUDA_SET_DEVICE, device);
}
inline void device_synchronize() { torchwick::lean::torch_state(TW_CUDA_SYNCHRONIZE, -1); }

class CUDAGuard {
 public:
  explicit CUDAGuard(Device device) : original_(torchwick::lean::exchange_device(device)) {}
  explicit CUDAGuard(DeviceIndex index) : CUDAGuard(Device(kCUDA, index)) {}
  CUDAGuard(const CUDAGuard&) = delete;
  CUDAGuard& operator=(const CUDAGuard&) = delete;
  ~CUDAGuard() { torchwick_table->cuda_restore_device(original_); }

  void set_device(Device device) { torchwick::lean::exchange_device(device); }
  void set_index(DeviceIndex index) { set_device(Device(kCUDA, index)); }
  void reset_device(Device device) { set_device(device); }
  Device original_device() const { return {kCUDA, static_cast<DeviceIndex>(original_)}; }

 private:
  int32_t original_;
};

class OptionalCUDAGuard {
 public:
  explicit OptionalCUDAGuard() = default;
  explicit OptionalCUDAGuard(std::optional<Device> device) {
    if (device) {
      set_device(*device);
    }
  }
  explicit OptionalCUDAGuard(std::optional<DeviceIndex> index) {
    if (index) {
      set_index(*index);
    }
  }
  OptionalCUDAGuard(const OptionalCUDAGuard&) = delete;
  OptionalCUDAGuard& operator=(const OptionalCUDAGuard&) = delete;
  ~OptionalCUDAGuard() { reset(); }

  void set_device(Device device) {
    const int32_t previous = torchwick::lean::exchange_device(device);
    original_ = original_ == -1 ? previous : original_;
  }
  void set_index(DeviceIndex index) { set_device(Device(kCUDA, index)); }
  void reset_device(Device device) { set_device(device); }
  void reset() {
    if (original_ != -1) {
      torchwick_table->cuda_restore_device(std::exchange(original_, -1));
    }
  }

 private:
  int32_t original_ = -1;
};

class CUDAStreamGuard {
 public:
  explicit CUDAStreamGuard(Stream stream) : device_(stream.device()), original_(enter(stream)) {}
  CUDAStreamGuard(const CUDAStreamGuard&) = delete;
  CUDAStreamGuard& operator=(const CUDAStreamGuard&) = delete;
  ~CUDAStreamGuard() {
    if (tw_error error = torchwick_table->cuda_set_stream(&original_.torchwick_stream())) {
      torchwick_table->error_release(error);
    }
  }

  void reset_stream(Stream stream) {
    setCurrentCUDAStream(original_);
    device_.set_device(stream.device());
    original_ = enter(stream);
  }

 private:
  // Gives the stream that was current on that device.
  static CUDAStream enter(Stream stream) {
    const CUDAStream previous = getCurrentCUDAStream(stream.device_index());
    const tw_stream wanted = {stream.id(), nullptr, stream.device_index()};
    torchwick::lean::check(torchwick::lean::runtime()->cuda_set_stream(&wanted));
    return previous;
  }

  CUDAGuard device_;
  CUDAStream original_;
};

// torch gives a stream's handle when it is asked for the current one.
inline CUDAStream::CUDAStream(Stream stream) {
  TORCH_CHECK(stream.device_type() == kCUDA,
              "Expected stream_.device_type() == DeviceType::CUDA to be true, but got false.");
  const CUDAStreamGuard guard(stream);
  stream_ = getCurrentCUDAStream(stream.device_index()).stream_;
}

inline bool CUDAStream::query() const {
  const CUDAGuard guard(device());
  return torchwick::lean::is_ready(cudaStreamQuery(stream()));
}

inline void CUDAStream::synchronize() const {
  const CUDAGuard guard(device());
  torchwick::lean::check(torchwick::lean::runtime()->cuda_synchronize_stream(&stream_));
}

}  // namespace torchwick_v1
}  // namespace c10::cuda

namespace at::cuda {
using namespace c10::cuda;
}

#ifdef __HIP_PLATFORM_AMD__
#include <torchwick_lean/hip.h>
#endif
#ifdef TORCHWICK_USES_CUBLAS
#include <torchwick_lean/cuda_blas.h>
#endif
#ifdef TORCHWICK_USES_CUDA_EVENTS
#include <torchwick_lean/cuda_event.h>
#endif
#ifdef TORCHWICK_USES_EVENTS
#include <torchwick_lean/event.h>
#endif
#ifdef TORCHWICK_USES_CUDA_PROPERTIES
#include <torchwick_lean/cuda_properties.h>
#endif
#if defined(TORCHWICK_USES_CUDA_FUNCTIONS) && !defined(__HIP_PLATFORM_AMD__)
#include <torchwick_lean/cuda_functions.h>
#endif
#if defined(TORCHWICK_USES_CUDA_CAPTURE) && !defined(__HIP_PLATFORM_AMD__)
#include <torchwick_lean/cuda_capture.h>
#endif
#if defined(TORCHWICK_USES_CUDA_ALLOCATOR) && !defined(__HIP_PLATFORM_AMD__)
#include <torchwick_lean/cuda_allocator.h>
#endif
#if defined(TORCHWICK_USES_CUSPARSE) && !defined(__HIP_PLATFORM_AMD__)
#include <torchwick_lean/cuda_sparse.h>
#endif
