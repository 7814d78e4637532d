// c10::Event, which of the devices that lean source can use only a GPU has. cuda.h includes this.
#pragma once

#include <torchwick_lean/backend.h>

namespace c10 {
inline namespace torchwick_v1 {

enum class EventFlag : uint8_t { PYTORCH_DEFAULT, BACKEND_DEFAULT };

class Event {
 public:
  Event(DeviceType type, EventFlag flag = EventFlag::PYTORCH_DEFAULT)
      : type_(type),
        flag_(flag),
        event_(flag == EventFlag::BACKEND_DEFAULT ? cudaEventDefault : cudaEventDisableTiming) {}

  DeviceType device_type() const noexcept { return type_; }
  DeviceIndex device_index() const noexcept { return event_.device_index(); }
  Device device() const noexcept { return {type_, device_index()}; }
  EventFlag flag() const noexcept { return flag_; }
  bool was_marked_for_recording() const noexcept { return event_.isCreated(); }
  void* eventId() const { return event_.event(); }

  void record(const Stream& stream) {
    check_type(stream, "recording");
    TORCH_CHECK(type_ == kCUDA, "Backend doesn't support events.");
    TORCH_CHECK(!event_.isCreated() || device_index() == stream.device_index(),
                "Event device index ", device_index(),
                " does not match recording stream's device index ", stream.device_index(), ".");
    event_.record(cuda::CUDAStream(stream));
  }
  void recordOnce(const Stream& stream) {
    if (!event_.isCreated()) {
      record(stream);
    }
  }
  void block(const Stream& stream) const {
    if (event_.isCreated()) {
      check_type(stream, "blocking");
      event_.block(cuda::CUDAStream(stream));
    }
  }
  bool query() const { return event_.query(); }
  void synchronize() const { event_.synchronize(); }
  double elapsedTime(const Event& later) const { return event_.elapsed_time(later.event_); }

 private:
  void check_type(const Stream& stream, const char* use) const {
    TORCH_CHECK(stream.device_type() == type_, "Event device type ", DeviceTypeName(type_),
                " does not match ", use, " stream's device type ",
                DeviceTypeName(stream.device_type()), ".");
  }

  DeviceType type_;
  EventFlag flag_;
  mutable cuda::CUDAEvent event_;
};

}  // namespace torchwick_v1
}  // namespace c10
