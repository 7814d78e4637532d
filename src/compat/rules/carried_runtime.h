// Whether a lean binary has a runtime of its own, or needs an installed torchwick's.
#pragma once

#include <optional>

#include "binary/facts.h"

namespace torchwick {

// Where a lean binary gets the runtime, if no newer torchwick is installed.
enum class RuntimeSource : uint8_t { kNotNeeded, kTorchwick, kCarried, kEmbedded };

struct RuntimeNeed {
  bool needs_torchwick() const { return source == RuntimeSource::kTorchwick; }

  RuntimeSource source = RuntimeSource::kNotNeeded;
  std::optional<size_t> file;   // the carried one, if it is among the package's binaries
  bool serves_another = false;  // this binary is that file
};

bool is_runtime(const Binary& binary);

// One for each of a package's binaries. It looks where the glue does.
std::vector<RuntimeNeed> find_runtimes(const std::vector<Binary>& binaries);

}  // namespace torchwick
