// What a binary shares with others in its process.
//
// Lean types have other layouts and symbols than torch's, so a lean binary and one that was built
// with torch's headers must never hand each other a value that holds one. See linkage.h.
#pragma once

#include "engine/lean/obstacle.h"
#include "engine/lean/scanned_source.h"

namespace torchwick {

// Why source with these names would not work, lean, beside binaries that come later.
Obstacles obstacles_beside_others(const Names& names, const Spec& spec);

// The version script of a lean binary. It exports the source's functions, for other lean binaries.
std::string lean_exports(const Names& names);
bool has_version_script(const Spec& spec);

// The list that include/torchwick/glue/statics.h needs.
std::string list_statics(const Names& names, const Spec& spec);

// These take a linked binary, and the files that its link read.

// Throws NotLean if a lean one shares one of torch's types with a library that is not.
void check_lean_link(const std::string& binary, const Strings& files, const Names& names);
// Throws if a binary with torch's headers takes one of torch's types from a lean library.
void check_linked_lean_libraries(const std::string& binary, const Strings& files, const Spec& spec,
                                 const Toolchain& tools, const Environment& environment);

}  // namespace torchwick
