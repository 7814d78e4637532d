// The macros that source tests to learn which CUDA headers it has read, and which of torch's
// headers bring them. A lean build gives the same answer by including the macro's header at the
// same place.
#pragma once

#include "engine/lean/scanned_source.h"

namespace torchwick {

struct ToolkitAnswer {
  bool is_same = true;
  std::string header;  // that defines the macro; nothing if the lean headers do
  Strings bringers;    // the source's includes of torch's that must lead to that header
};

// Nothing for a test of any other macro.
std::optional<ToolkitAnswer> answer_for_toolkit(const Test& test, const ScannedSource& scanned,
                                                const Catalogue& catalogue);

}  // namespace torchwick
