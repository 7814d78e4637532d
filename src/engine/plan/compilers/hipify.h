// Translates a compile's own files from CUDA to HIP, into a folder that is private to it.
//
// The copies keep their names and their places relative to each other, so no #include changes, and
// each starts with a #line that names its original. The names come from torch's hipify, or else the
// files go through ROCm's hipify-perl, or else HIP's headers show what each CUDA name is there.
//
// torch translates only some headers, and others may rely on that to tell CUDA from HIP. Such a
// header keeps its conditionals, and is not changed at all if it knows of HIP.
#pragma once

#include "engine/plan/compilers/adapter.h"
#include "engine/plan/compilers/hip_names.h"
#include "toolchain/rocm_kit.h"

namespace torchwick {

class Hipifier {
 public:
  Hipifier(RocmKit kit, const TorchInstall& torch, const PythonEnvironment& python,
           const Spec& spec);

  // Changes when the translation may.
  std::string identity() const;
  // Makes the copies, and has the step read them.
  void translate(CompileStep& step) const;

 private:
  const HipNames& names(bool is_lean, const ProbeContext& probes) const;
  bool torch_translates(const std::string& header) const;
  std::string through_perl(const std::string& text, const CompileStep& step) const;

  RocmKit kit_;
  Strings folders_;  // see Spec::hipified_folders
  Strings endings_;
  std::string own_headers_;
  std::string python_;
  std::string torch_root_;                  // empty unless its hipify can be run
  mutable std::map<bool, HipNames> names_;  // by whether the build is lean
};

}  // namespace torchwick
