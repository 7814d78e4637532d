// What a compile or a link read, apart from what is in its own listing, and where it searched.
//
// Common flags are read here. With any others, or behind a wrapper, the compiler is asked
// what it would do with them. Flags are still searched for the files that no tool reports, such as
// response files.
#pragma once

#include "engine/exec/workspace.h"

namespace torchwick {

// All that a unit's compiler is given, from its command, variables and files of flags too.
Strings all_compile_flags(const Unit& unit, const Workspace& workspace);

// Whether the compiler might be told to leave system headers out of its listing.
bool may_list_too_little(const Strings& all_flags);

// The folders to give a PathWatch before the step starts.
Strings folders_of_compile(const Unit& unit, const Workspace& workspace);
Strings folders_of_link(const Strings& arguments, const Workspace& workspace);

// These fill in all but what the listings give. `linker` is a command in gcc's notation; it is
// empty for one in another.
CompileReads reads_of_compile(const Unit& unit, const Workspace& workspace);
LinkReads reads_of_link(const Strings& linker, const Strings& arguments, const Strings& listed,
                        const Workspace& workspace);
// nvlink and its like list nothing, so every library that they could have found counts.
LinkReads reads_of_device_link(const Strings& arguments, const Workspace& workspace);

}  // namespace torchwick
