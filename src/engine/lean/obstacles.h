// Why a build cannot be lean. Each why_not_lean gives a reason, or nothing if it sees none.
//
// Most source that lean cannot serve just fails to compile. The checks here find the rest: source
// that would compile and then mean something else.
#pragma once

#include "engine/lean/catalogue.h"
#include "toolchain/toolchain.h"

namespace torchwick {

constexpr const char* kFullWasAskedFor = "full headers were asked for";

struct NotLean {
  std::string reason;
  std::string diagnostics = {};  // if a compile or a link showed it
};

// Known before any source is read.
std::string why_not_lean(const Spec& spec, const Toolchain& tools);

// A detection, a catch clause or a call that would go another way with torch's headers.
std::string why_not_lean(const Names& names, const Source& source, const Catalogue& catalogue,
                         const Toolchain& tools);

// Throws NotLean if the compile of `name` read one of torch's, pybind11's or Python's real headers.
void check_lean_reads(const std::string& name, const Strings& paths, bool allows_stable_headers);

}  // namespace torchwick
