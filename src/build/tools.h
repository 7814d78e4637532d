// What a spec is built with and for.
#pragma once

#include "build/spec.h"
#include "toolchain/cuda_host.h"

namespace torchwick {

// The Python environment that the engine was called from.
struct Site {
  std::string own_headers;  // torchwick's include folder
  std::string torch_root;   // empty if torch is not installed
  Strings torch_flags;      // ABI macros that older releases need
  std::string python_abi;   // such as cpython-312-x86_64-linux-gnu
  Strings python_headers;
  Strings python_folders;
  // These are set on a worker, which builds for its caller.
  std::optional<std::vector<int>> gpus;
  std::string mirror;              // the folder under which the caller's files have their own paths
  bool torch_is_stand_in = false;  // it has the caller's version, and no headers but stable ones
};

struct Tools {
  Site site;
  TorchInstall torch;
  Compiler cxx;
  std::string launcher;  // from TORCHWICK_LAUNCHER

  std::optional<CudaKit> kit;
  Strings cuda_include_folders;
  // These are set only if there is CUDA source.
  std::optional<CudaHost> cuda_host;
  Strings architecture_flags;  // none if the user's flags name architectures
  Strings gpu_targets;
  bool guessed_architectures = false;

  // Stands for the compilers, their variables and whatever `native` means here.
  std::string cxx_identity;
  std::string nvcc_identity;

  // The host compiler that reads this source.
  const Compiler& compiler_for(const Source& source) const {
    return source.is_cuda && cuda_host ? cuda_host->compiler : cxx;
  }
  // The program that goes before this source's compiler; nothing if there is none.
  std::string launcher_for(const Source& source) const {
    const std::string& own = source.is_cuda && kit ? kit->cache : cxx.cache;
    return own.empty() ? launcher : own;
  }
  // Equal on two machines if they make the same binary from the same files.
  std::string identity() const {
    return join({cxx_identity, nvcc_identity, kit ? kit->library_folder : ""}, " ");
  }
  std::string cuda_mismatch() const { return kit ? describe_mismatch(*kit, torch) : ""; }
};

// This processor's identity if a flag says `native`; otherwise nothing.
std::string native_processor(const Strings& flags);

Tools find_tools(const Spec& spec, const Site& site, const Host& host);

}  // namespace torchwick
