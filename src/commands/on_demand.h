// Compiles the kernels whose source a binary holds: one at its first use, or many ahead of a run.
#pragma once

#include "engine/kernels/held_source.h"
#include "support/observer.h"
#include "toolchain/toolchain.h"

namespace torchwick {

struct KernelCode {
  std::string fatbin;  // empty if no GPU is visible
  bool is_whole_file = false;
};

// For the visible GPUs, from the cache if it is there. An empty `symbol` asks for the whole file.
// The use is noted in the file that TORCHWICK_KERNEL_LOG names.
KernelCode code_for_first_use(const HeldSource& source, const std::string& file_id,
                              const std::string& symbol, const PythonEnvironment& python,
                              const Environment& environment, Observer& observer);

struct WarmRequest {
  Strings binaries;                 // those that hold no source are passed over
  std::optional<std::string> log;   // its text; without one, every kernel is compiled
  std::optional<std::string> arch;  // as in TORCH_CUDA_ARCH_LIST
};

// Each counts a kernel once for each kind of GPU.
struct WarmResult {
  int64_t binaries = 0;
  int64_t compiled = 0;
  int64_t cached = 0;
};

WarmResult warm(const WarmRequest& request, const PythonEnvironment& python,
                const Environment& environment, Observer& observer);

}  // namespace torchwick
