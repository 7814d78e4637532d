// torch's global settings, and the guards for gradients and for any kind of device.
#pragma once

#include <torchwick_lean/device.h>
#include <torchwick_lean/guard.h>
#ifdef TORCHWICK_USES_CONTEXT_ACTIONS
#include <torchwick_lean/aten_table.h>
#endif

namespace c10 {
inline namespace torchwick_v1 {

struct GradMode {
  static bool is_enabled() { return torchwick::lean::torch_state(TW_GRAD_ENABLED) != 0; }
  static void set_enabled(bool enabled) {
    torchwick::lean::torch_state(TW_SET_GRAD_ENABLED, enabled);
  }
};

class AutoGradMode {
 public:
  AutoGradMode(bool enabled) { GradMode::set_enabled(enabled); }
  AutoGradMode(const AutoGradMode&) = delete;
  AutoGradMode& operator=(const AutoGradMode&) = delete;
  ~AutoGradMode() { GradMode::set_enabled(previous_); }

 private:
  bool previous_ = GradMode::is_enabled();
};

struct NoGradGuard : AutoGradMode {
  NoGradGuard() : AutoGradMode(false) {}
};

struct InferenceMode : private torchwick::lean::Guard {
  InferenceMode(bool enabled = true) : Guard(TW_GUARD_INFERENCE, enabled) {}
  static bool is_enabled() { return torchwick::lean::torch_state(TW_INFERENCE_ENABLED) != 0; }
};

// Only CUDA devices have one that is current, among those that lean binaries know.
class OptionalDeviceGuard {
 public:
  explicit OptionalDeviceGuard() = default;
  explicit OptionalDeviceGuard(Device device) { reset_device(device); }
  explicit OptionalDeviceGuard(std::optional<Device> device) {
    if (device) {
      reset_device(*device);
    }
  }
  OptionalDeviceGuard(const OptionalDeviceGuard&) = delete;
  OptionalDeviceGuard& operator=(const OptionalDeviceGuard&) = delete;
  ~OptionalDeviceGuard() { restore(); }

  void reset_device(Device device) {
    if (!device.is_cuda()) {
      TORCH_CHECK(device.is_cpu() || device.is_meta(), "a lean extension cannot guard ", device,
                  "; rebuild it with headers=\"full\"");
      restore();
      return;
    }
    int32_t previous = -1;
    torchwick::lean::check(
        torchwick::lean::runtime()->cuda_exchange_device(device.index(), &previous));
    original_ = original_ == -1 ? previous : original_;
  }

 private:
  void restore() {
    if (original_ != -1) {
      torchwick_table->cuda_restore_device(std::exchange(original_, -1));
    }
  }

  int32_t original_ = -1;
};

struct DeviceGuard : private OptionalDeviceGuard {
  explicit DeviceGuard(Device device) : OptionalDeviceGuard(device) {}
  using OptionalDeviceGuard::reset_device;
};

}  // namespace torchwick_v1
}  // namespace c10

namespace at {
inline namespace torchwick_v1 {

struct AutoDispatchBelowAutograd : private torchwick::lean::Guard {
  AutoDispatchBelowAutograd() : Guard(TW_GUARD_BELOW_AUTOGRAD) {}
};
struct AutoDispatchBelowADInplaceOrView : private torchwick::lean::Guard {
  AutoDispatchBelowADInplaceOrView() : Guard(TW_GUARD_BELOW_VIEWS) {}
};
struct AutoNonVariableTypeMode : AutoDispatchBelowAutograd {
  AutoNonVariableTypeMode() {
    TORCH_WARN_ONCE(
        "AutoNonVariableTypeMode is deprecated and will be removed in 1.10 release. For kernel "
        "implementations please use AutoDispatchBelowADInplaceOrView instead, If you are looking "
        "for a user facing API to enable running your inference-only workload, please use "
        "c10::InferenceMode. Using AutoDispatchBelowADInplaceOrView in user code is under risk of "
        "producing silent wrong result in some edge cases. See Note [AutoDispatchBelowAutograd] "
        "for more details.")
  }
};

struct Context {
  static bool hasCUDA() { return torchwick::lean::torch_state(TW_CUDA_DEVICE_COUNT) > 0; }
#ifdef TORCHWICK_USES_CONTEXT_ACTIONS
  static bool userEnabledCuDNN() { return torchwick::lean::act(TW_CUDNN_ENABLED) != 0; }
  static void alertNotDeterministic(torchwick::lean::Text caller) {
    torchwick::lean::act(TW_ALERT_NOT_DETERMINISTIC, {caller.value});
  }
#endif
  static bool deterministicAlgorithms() {
    return torchwick::lean::torch_state(TW_DETERMINISTIC) != 0;
  }
  static bool deterministicAlgorithmsWarnOnly() {
    return torchwick::lean::torch_state(TW_DETERMINISTIC_WARN_ONLY) != 0;
  }
  static bool allowTF32CuBLAS() { return torchwick::lean::torch_state(TW_CUBLAS_TF32) != 0; }
};
inline Context& globalContext() {
  static Context context;
  return context;
}
inline bool hasCUDA() { return Context::hasCUDA(); }

}  // namespace torchwick_v1
}  // namespace at
