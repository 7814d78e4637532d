// Finds the code that asks the compiler what a type can do.
//
// Such code compiles whatever the answer is. So if it asks about something that the lean headers
// lack, nothing fails, and it silently takes another branch than it would with torch's.
#pragma once

#include "engine/scan/declarations.h"
#include "engine/scan/names.h"

namespace torchwick {

// `file` is its name in messages, and `holders` are the source's types that hold torch's. The
// arguments of `macros`, which are those that have such code, may be the members that are asked
// for.
std::vector<Detection> detections_in(const Declaration& declaration, const std::string& file,
                                     const NameSet& holders, const NameSet& macros);

}  // namespace torchwick
