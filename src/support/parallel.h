// Work that shares nothing, on as many threads as there are cores.
#pragma once

#include <atomic>
#include <future>

#include "support/machine.h"

namespace torchwick {

// Gives `change(item)` for each item, in order. A few items are not worth a thread.
template <class Item, class Change>
auto mapped_in_parallel(const std::vector<Item>& items, const Change& change) {
  constexpr int64_t kItemsForThread = 4;
  std::vector<decltype(change(items[0]))> results(items.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = 0; (i = next++) < items.size();) {
      results[i] = change(items[i]);
    }
  };
  const int64_t wanted = std::ssize(items) / kItemsForThread;
  std::vector<std::future<void>> others(
      wanted > 1 ? std::min(wanted, available_resources().cores) - 1 : 0);
  for (std::future<void>& other : others) {
    other = std::async(std::launch::async | std::launch::deferred, work);
  }
  work();
  for (std::future<void>& other : others) {
    other.get();
  }
  return results;
}

}  // namespace torchwick
