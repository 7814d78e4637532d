// Lets one of many callers do a build while the others wait for its result, or its error.
//
// The lock only saves work: the cache is right without it. So every doubt is settled by building.
// The holder keeps a note that names it and that it rewrites as a heartbeat. A waiter gives up on
// a holder whose note stands still, as a stopped process's or a lost node's does.
#pragma once

#include <chrono>

#include "engine/cache/store.h"
#include "support/file_lock.h"
#include "support/observer.h"

namespace torchwick {

// The build reports its progress through the lock, which keeps the heartbeat going.
class BuildLock : public ForwardingObserver {
 public:
  using Clock = std::chrono::steady_clock;

  // Waits for its turn. Throws the holder's error if the build fails meanwhile.
  BuildLock(const Store& store, const std::string& key, Observer& observer,
            Clock::duration patience = std::chrono::seconds(30));
  ~BuildLock() override;

  void waiting(const std::string& status) override;
  // Leaves the error for those who are waiting.
  void fail(const std::string& message);

 private:
  void write_note(const std::string& kind, const std::string& text);

  std::string note_;
  FileLock lock_;
  Clock::time_point last_beat_;
  bool failed_ = false;
};

}  // namespace torchwick
