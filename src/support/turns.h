// Lets the threads of one process take turns at the same piece of work.
#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <string>

#include "support/process.h"

namespace torchwick {

// While one exists, another with the same key waits in its constructor.
class Turn {
 public:
  explicit Turn(const std::string& key) : key_(describe_this_process() + key) {
    std::unique_lock lock(shared().mutex);
    shared().freed.wait(lock, [&] { return shared().keys.insert(key_).second; });
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const std::scoped_lock lock(shared().mutex);
    shared().keys.erase(key_);
    shared().freed.notify_all();
  }

 private:
  struct Shared {
    std::mutex mutex;
    std::condition_variable freed;
    std::set<std::string> keys;
  };

  static Shared& shared() {
    static Shared& all = *new Shared();
    return all;
  }

  std::string key_;  // a fork does not wait for its parent's threads
};

}  // namespace torchwick
