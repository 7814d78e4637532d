// What a build is made with and for, as plain facts.
#pragma once

#include "support/machine.h"
#include "toolchain/compiler.h"
#include "toolchain/cuda_kit.h"

namespace torchwick {

// The one that the engine was called from.
struct PythonEnvironment {
  std::string own_headers;  // torchwick's include folder
  std::string torch_root;   // empty if torch is not installed
  Strings torch_flags;      // ABI macros that older releases need
  std::string python;       // the program
  std::string python_abi;   // such as cpython-312-x86_64-linux-gnu
  Strings python_headers;
  Strings python_folders;

  // These are set on a worker, which builds for its caller.
  std::optional<std::vector<int>> gpus;
  std::string mirror;              // the folder under which the caller's files have their own paths
  bool torch_is_stand_in = false;  // it has the caller's version, and no headers but stable ones
};

struct Toolchain {
  PythonEnvironment python;
  TorchInstall torch;
  Compiler cxx;
  std::string launcher;  // from TORCHWICK_LAUNCHER

  // These are set for a build with a GPU kit.
  std::optional<Compiler> gpu_compiler;  // it reads the host's part of device source
  std::optional<CudaKit> kit;            // if that is NVIDIA's
  Strings gpu_include_folders;
  std::string why_kit_is_not_lean;

  // These are set only if there is device source.
  Strings architecture_flags;  // none if the user's flags for nvcc name architectures
  Strings gpu_targets;
  Strings dropped_architectures;  // those of a list that are too old for the kit
  bool guessed_architectures = false;

  // Each stands for some compilers, their variables and whatever `native` means here.
  std::string cxx_identity;
  std::string gpu_identity;
  std::string cudnn_libraries;  // the folder, if CUDNN_HOME names one
  std::string gpu_link_identity;
  std::string linker_identity;
  Strings gpu_programs;  // those of a kit that are no part of its compiler

  const Compiler& compiler_for(bool is_device_source) const {
    return is_device_source && gpu_compiler ? *gpu_compiler : cxx;
  }
  std::string lean_folder() const { return python.own_headers + "/lean"; }
  bool is_for_other_platform() const { return cxx.platform != this_platform(); }
  std::string identity() const {
    return join({cxx_identity, gpu_identity, gpu_link_identity, linker_identity}, " ");
  }
};

}  // namespace torchwick
