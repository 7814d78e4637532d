// Finds the cause of a failed build in its log, with data/build_failures.tsv.
#pragma once

#include "compat/rules/finding.h"

namespace torchwick {

struct BuildFailure {
  Finding finding;
  size_t offset = 0;      // of its line in the log
  bool is_known = false;  // if not, the finding only points at an error
};

// Without colours, and with plain quotes and line ends.
std::string plain_log(std::string_view text);

// The earliest in a plain log.
std::optional<BuildFailure> find_build_failure(std::string_view log,
                                               const std::string& lean_folder);

}  // namespace torchwick
