// Pieces of plans that the planner, the platforms and the GPU kits share.
#pragma once

#include "engine/plan/plan.h"

namespace torchwick {

// The glue is torchwick's own code, so it gets none of the user's flags.
Unit glue_unit(const BuildRecord& record, const std::string& macros, const char* header,
               const Toolchain& tools);

// For a binary in a wheel that uses Python's headers.
void tie_to_python(const Spec& spec, const Toolchain& tools, BuildRecord& record);

// pip's kits have a library only under its versioned name, which -l does not find.
std::string kit_library(const CudaKit& kit, const std::string& name);
// A lean binary links neither torch nor Python, and has a CUDA runtime of its own.
Strings user_link_flags(const Spec& spec, const Toolchain& tools, bool is_lean);
Strings openmp_link_flags(const Spec& spec);
// Has the link search a folder, and the loader too where the binary stays on this machine.
void add_library_folder(const std::string& folder, LinkPlan& link);

}  // namespace torchwick
