// GPU architectures, from TORCH_CUDA_ARCH_LIST's notation to nvcc's flags.
#pragma once

#include <functional>

#include "toolchain/cuda_kit.h"
#include "toolchain/supported.h"

namespace torchwick {

struct Architecture {
  int number = 0;      // 90 for 9.0
  std::string suffix;  // "", "a" or "f"
  bool with_ptx = false;

  std::string code() const { return std::to_string(number) + suffix; }
  std::string name() const;  // such as 9.0a+PTX
  auto operator<=>(const Architecture&) const = default;
};

// What that major version of CUDA calls an architecture: Thor is 101 before 13, and 110 from it.
int number_in_cuda(int number, int64_t major);

using GpuQuery = std::function<std::vector<int>()>;

// Gives sorted architectures that the kit supports. `origin` is named in errors.
std::vector<Architecture> parse_architectures(const std::string& list, const std::string& origin,
                                              const CudaKit& kit, const GpuQuery& gpus);

// What one entry of a list means to any nvcc; nothing if that depends on the nvcc or the machine.
std::vector<Architecture> architectures_named(const std::string& entry);

Strings architecture_flags(const std::vector<Architecture>& architectures);

Strings without_architectures(const Strings& flags);

// The targets that nvcc flags ask for, as "sm_90" or "compute_90"; none if they leave it open.
Strings targets_in_flags(const Strings& flags);

}  // namespace torchwick
