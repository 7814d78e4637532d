// Why a build cannot be lean.
//
// Most source that lean cannot serve just fails to compile. The checks here find the rest: source
// that would compile and then mean something else.
#pragma once

#include "engine/lean/catalogue.h"
#include "engine/lean/obstacle.h"
#include "toolchain/toolchain.h"

namespace torchwick {

constexpr const char* kFullWasAskedFor = "full headers were asked for";

struct NotLean {
  std::string reason;
  std::string diagnostics = {};  // if a compile or a link showed it
};

// A reason that is known before any source is read, or nothing.
std::string why_not_lean(const Spec& spec, const Toolchain& tools);

// Each detection, catch clause or call that would go another way with torch's headers.
Obstacles obstacles_in(const Names& names, const Source& source, const Catalogue& catalogue,
                       const Toolchain& tools);

// Throws NotLean if the compile of `name` read one of torch's, pybind11's or Python's real headers.
void check_lean_reads(const std::string& name, const Strings& paths, bool allows_stable_headers);

}  // namespace torchwick
