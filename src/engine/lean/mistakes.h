// Tells a mistake in the source, which torch's own headers would reject too, from something that
// only the lean ones lack. A wrong "yes" would refuse good source, so every doubt is a "no".
#pragma once

#include "engine/scan/scanner.h"
#include "toolchain/toolchain.h"

namespace torchwick {

// Whether a link failed only for want of C++ functions that the source clearly meant to define:
// they are bound by `functions=`, or defined with other parameters. A full build would leave them
// for the import to refuse.
bool lacks_only_own_functions(const std::string& diagnostics, const Names& names, const Spec& spec);

enum class Blame : uint8_t {
  kSource,       // torch's headers would not cure it
  kUnsure,       // they probably would not
  kLeanHeaders,  // it is about something that they have and the lean ones lack
};

// `names` are those of all the sources. `diagnostics` are from their lean build, and `file` is the
// one that failed.
Blame blame_for(const std::string& diagnostics, const std::string& file, const Names& names,
                const Spec& spec, const Toolchain& tools, const ProbeContext& probes);

}  // namespace torchwick
