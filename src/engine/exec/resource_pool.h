// One machine's cores and memory, for builds that run side by side in threads.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

namespace torchwick {

struct Limits {
  int64_t jobs = 1;
  uint64_t memory = 0;
};

class ResourcePool {
 public:
  explicit ResourcePool(Limits limits) : limits_(limits) {}

  int64_t jobs() const { return limits_.jobs; }
  uint64_t memory() const { return limits_.memory; }
  int64_t free_jobs() const {
    const std::scoped_lock lock(mutex_);
    return limits_.jobs - used_.jobs;
  }

  // Takes room for one job, waiting at most that long. A job that is alone always fits.
  bool take(uint64_t memory, std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    const auto has_memory = [&] {
      return used_.jobs == 0 || used_.memory + memory <= limits_.memory;
    };
    const auto has_turn = [&] {
      return next_ == std::this_thread::get_id() || std::chrono::steady_clock::now() > next_until_;
    };
    const bool fits = freed_.wait_for(
        lock, patience, [&] { return has_turn() && has_memory() && used_.jobs < limits_.jobs; });
    // A large job would otherwise wait for ever behind small ones. Its claim lapses if it goes
    // away.
    if (has_turn() && patience.count() > 0) {
      next_ = std::this_thread::get_id();
      next_until_ = std::chrono::steady_clock::now() + (has_memory() ? 0 : 4) * patience;
    }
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
  std::thread::id next_;
  std::chrono::steady_clock::time_point next_until_;
  mutable std::mutex mutex_;
  std::condition_variable freed_;
};

}  // namespace torchwick
