// Source for an older Thrust or CUB, whose headers brought more of each other and had more names.
// torch's headers bring some of Thrust and libcu++ too, which the lean ones do not.
//
// A row of include/lean/old_thrust.tsv has names, in which `*` is any text, the first major release
// of CUDA that may lack them, a line that supplies them, and their namespace. Reading Thrust
// first could change what a source means, so this is only for source that has failed for want of
// such a name.
#pragma once

#include "engine/lean/diagnostics.h"
#include "engine/scan/names.h"

namespace torchwick {

// Whether the message says that Thrust, CUB or libcu++ has no such name.
bool lacks_name_of_thrusts(const Diagnostic& error);

// Those names.
Strings names_lacking_in_thrust(const std::vector<Diagnostic>& errors);

// The text to read before a CUDA source with these names; nothing if it needs none.
std::string old_thrust_prelude(const Names& names, const Toolchain& tools);

}  // namespace torchwick
