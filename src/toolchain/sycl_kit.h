// Finding Intel's SYCL compiler, and choosing what it makes for which devices.
#pragma once

#include <optional>

#include "toolchain/compiler.h"

namespace torchwick {

struct SyclKit {
  std::string origin;  // how it was found
  std::string root;
  std::string compiler;
  std::string ocloc;  // makes machine code for GPUs; empty if there is none

  std::string description() const { return "SYCL (" + root + ", from " + origin + ")"; }
};

// A kit named by SYCL_HOME or CMPLR_ROOT is used or refused, never passed over.
SyclKit find_sycl_kit(const Strings& python_folders, const Environment& environment);

constexpr const char* kDefaultXpuArchitectures = "pvc,xe-lpg";

// The compile and the device link must be given the same targets. Otherwise no machine code is
// made, and nothing says so.
struct SyclTargets {
  std::string flag;    // -fsycl-targets=...
  Strings link_flags;  // for the device link alone
  Strings names;       // the devices, and the other targets
  bool needs_ocloc = false;
};

// `list` is in TORCH_XPU_ARCH_LIST's notation, and `origin` is named in errors. Targets and devices
// in the user's `flags` win.
SyclTargets choose_sycl_targets(const std::string& list, const std::string& origin,
                                const Strings& flags);

// Without those that SyclTargets carries.
Strings without_sycl_targets(const Strings& flags);

}  // namespace torchwick
