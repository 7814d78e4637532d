// What this machine offers: cores, memory and processes within cgroup limits, and its GPUs.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "support/version.h"

namespace torchwick {

struct Resources {
  static constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();
  int64_t cores = kUnlimited;
  int64_t memory = kUnlimited;      // bytes that can still be used
  int64_t processes = kUnlimited;   // that can still be started
  int64_t idle_cores = kUnlimited;  // of the whole machine at this moment, with the caller's own
};

// /proc and /sys are read under `root`.
Resources available_resources(const std::string& root = "");

// As in a wheel's tag: linux_x86_64.
std::string this_platform();

// A path of the program that is running.
std::string this_program();

// The compute capability of each visible NVIDIA GPU, as 90 for 9.0.
std::vector<int> visible_gpus();
// The same as sm_90, each kind once.
Strings visible_gpu_names();

// Each kind of AMD GPU once, as gfx90a. Linux lists them under /sys, in `root`.
Strings amd_gpus(const std::string& root = "");

// The newest CUDA that the NVIDIA driver supports; nothing without a driver.
Version driver_cuda_version();

// Nothing if the C library is another.
Version glibc_version();

// Differs between processors for which -march=native differs.
std::string processor_identity();

}  // namespace torchwick
