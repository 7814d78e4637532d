// Objects that stand for a compile which another build system has asked for.
//
// Lean or full is decided for a whole binary, and CMake or Make names its files only at the link.
// So the compiler wrapper puts each compile off: it writes an object that holds nothing but the
// command. A build that is given such an object, alone or in an archive, compiles its source.
//
// A placeholder refers to a symbol that nothing defines, so that any other link of it fails.
#pragma once

#include "engine/spec/spec.h"

namespace torchwick {

// Every placeholder has these bytes.
constexpr std::string_view kPlaceholderMark = "torchwick placeholder 1\n";

// The assembler's source for one. Without a command, it stands for nothing.
std::string placeholder_source(const std::optional<FileCommand>& command);

// Takes the placeholders out of a link's flags, and gives their commands. Relative paths start in
// `folder`.
std::vector<FileCommand> take_placeholders(Strings& ldflags, const std::string& folder);

}  // namespace torchwick
