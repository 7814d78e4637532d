// A CUDA event that is made on the device where it is first recorded. cuda.h includes this.
#pragma once

namespace c10::cuda {
inline namespace torchwick_v1 {

class CUDAEvent {
 public:
  CUDAEvent() noexcept = default;
  CUDAEvent(unsigned flags) noexcept : flags_(flags) {}
  CUDAEvent(CUDAEvent&& other) noexcept { *this = std::move(other); }
  CUDAEvent& operator=(CUDAEvent&& other) noexcept {
    std::swap(flags_, other.flags_);
    std::swap(device_, other.device_);
    std::swap(event_, other.event_);
    return *this;
  }
  ~CUDAEvent() {
    if (isCreated()) {
      const CUDAGuard guard(device_);
      if (cudaEventDestroy(event_) != cudaSuccess) {
        static_cast<void>(cudaGetLastError());
      }
    }
  }

  cudaEvent_t event() const { return event_; }
  operator cudaEvent_t() const { return event_; }
  bool isCreated() const { return event_ != nullptr; }
  DeviceIndex device_index() const { return device_; }
  bool query() const { return !isCreated() || torchwick::lean::is_ready(cudaEventQuery(event_)); }

  void record() { record(getCurrentCUDAStream()); }
  void recordOnce(const CUDAStream& stream) {
    if (!isCreated()) {
      record(stream);
    }
  }
  void record(const CUDAStream& stream) {
    const CUDAGuard guard(stream.device_index());
    if (!isCreated()) {
      device_ = stream.device_index();
      C10_CUDA_CHECK(cudaEventCreateWithFlags(&event_, flags_));
    }
    TORCH_CHECK(device_ == stream.device_index(), "Event device ", device_,
                " does not match recording stream's device ", stream.device_index(), ".");
    C10_CUDA_CHECK(cudaEventRecord(event_, stream));
  }
  void block(const CUDAStream& stream) {
    if (isCreated()) {
      const CUDAGuard guard(stream.device_index());
      C10_CUDA_CHECK(cudaStreamWaitEvent(stream, event_, 0));
    }
  }
  void synchronize() const {
    if (isCreated()) {
      C10_CUDA_CHECK(cudaEventSynchronize(event_));
    }
  }

  float elapsed_time(const CUDAEvent& later) const {
    TORCH_CHECK_VALUE(((flags_ | later.flags_) & cudaEventDisableTiming) == 0,
                      "Both events must be created with argument 'enable_timing=True'.");
    TORCH_CHECK_VALUE(isCreated() && later.isCreated(),
                      "Both events must be recorded before calculating elapsed time.");
    TORCH_CHECK(query() && later.query(),
                "Both events must be completed before calculating elapsed time.");
    const CUDAGuard guard(device_);
    float milliseconds = 0;
    C10_CUDA_CHECK(cudaEventElapsedTime(&milliseconds, event_, later.event_));
    return milliseconds;
  }

 private:
  unsigned flags_ = cudaEventDisableTiming;
  DeviceIndex device_ = -1;
  cudaEvent_t event_ = nullptr;
};

}  // namespace torchwick_v1
}  // namespace c10::cuda
