// The worker's side: carrying out an order with this machine's compilers.
#pragma once

#include "build/tools.h"

namespace torchwick {

// Takes an Order's text and gives a Reply's. `name` is how the executor knows this worker.
std::string serve(std::string_view order, const std::string& name, const Site& site,
                  const Environment& environment);

}  // namespace torchwick
