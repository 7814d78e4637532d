// Tells whoever has waited long for kernels that they need not.
#pragma once

#include <chrono>

#include "support/observer.h"

namespace torchwick {

class LongBuildHint : public ForwardingObserver {
 public:
  using Clock = std::chrono::steady_clock;

  LongBuildHint(std::string name, Observer& next,
                Clock::duration patience = std::chrono::minutes(2))
      : ForwardingObserver(next), name_(std::move(name)), due_(Clock::now() + patience) {}

  void waiting(const std::string& status) override {
    if (Clock::now() >= due_) {
      due_ = Clock::time_point::max();
      notice(name_ +
             " is taking long. With device_code=\"on-demand\" or TORCHWICK_DEVICE_CODE=on-demand, "
             "only the kernels that are used get compiled, each at its first use");
    }
    ForwardingObserver::waiting(status);
  }

 private:
  std::string name_;
  Clock::time_point due_;
};

}  // namespace torchwick
