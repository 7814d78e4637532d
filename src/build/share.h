// One machine's cores and memory, for builds that run side by side in threads.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace torchwick {

struct Limits {
  int64_t jobs = 1;
  uint64_t memory = 0;
};

class Share {
 public:
  explicit Share(Limits limits) : limits_(limits) {}

  int64_t jobs() const { return limits_.jobs; }

  // Takes room for one job, waiting at most that long. A job that is alone always fits.
  bool take(uint64_t memory, std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    const bool fits = freed_.wait_for(lock, patience, [&] {
      return used_.jobs == 0 ||
             (used_.jobs < limits_.jobs && used_.memory + memory <= limits_.memory);
    });
    if (fits) {
      used_ = {used_.jobs + 1, used_.memory + memory};
    }
    return fits;
  }

  void give_back(uint64_t memory) {
    const std::scoped_lock lock(mutex_);
    used_ = {used_.jobs - 1, used_.memory - memory};
    freed_.notify_all();
  }

 private:
  Limits limits_;
  Limits used_ = {0, 0};
  std::mutex mutex_;
  std::condition_variable freed_;
};

}  // namespace torchwick
