// Has workers compile the files of one build.
#pragma once

#include "build/help.h"
#include "build/remote/orders.h"

namespace torchwick {

struct Spreading {
  std::function<Order(size_t position)> order;
  std::function<void(size_t position, const Reply& reply)> take;
};

// `labels` has a name for each file. Gives the positions of those that must be compiled here.
std::vector<size_t> spread(const Strings& labels, const Spreading& work, Help& help,
                           Observer& observer);

}  // namespace torchwick
