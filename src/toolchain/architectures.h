// GPU architectures, from TORCH_CUDA_ARCH_LIST's notation to nvcc's flags.
#pragma once

#include <functional>

#include "toolchain/cuda_kit.h"

namespace torchwick {

struct Architecture {
  int number = 0;      // 90 for 9.0
  std::string suffix;  // "", "a" or "f"
  bool with_ptx = false;

  std::string code() const { return std::to_string(number) + suffix; }
  std::string name() const;  // such as 9.0a+PTX
};

using GpuQuery = std::function<std::vector<int>()>;

// Serves every GPU from Ampere on: the first runs on all of 8.x, and newer ones compile the PTX.
constexpr const char* kDefaultArchitectures = "8.0;9.0+PTX";

// Gives sorted architectures that the kit supports. `origin` is named in errors.
std::vector<Architecture> parse_architectures(const std::string& list, const std::string& origin,
                                              const CudaKit& kit, const GpuQuery& gpus);

Strings architecture_flags(const std::vector<Architecture>& architectures);

Strings without_architectures(const Strings& flags);

// The targets that nvcc flags ask for, as "sm_90" or "compute_90"; none if they leave it open.
Strings targets_in_flags(const Strings& flags);

}  // namespace torchwick
