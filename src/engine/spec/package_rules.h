// How a package's settings change the spec of one of its extensions.
#pragma once

#include "engine/spec/spec.h"
#include "toolchain/toolchain.h"

namespace torchwick {

// Before any flag is read.
void take_package_settings(Spec& spec, const Packaging& settings);

// Gives files their own flags, and takes out of all flags the architectures that `arch` replaces.
void apply_file_rules(Spec& spec, const std::vector<FileRule>& rules);

// Defines Py_LIMITED_API where it is asked for and possible, and gives a notice where it is not.
void settle_limited_api(Spec& spec, const PythonEnvironment& python, Observer& observer);

// A file with architectures of its own is compiled for those that serve one of the build's GPUs,
// and is left out if none does. Every file can then test TORCHWICK_SM_90 and its like.
void settle_file_architectures(Spec& spec, const Toolchain& tools);

}  // namespace torchwick
