// From a binary's facts to what it needs of the place where it runs.
#pragma once

#include "binary/package.h"
#include "compat/rules/carried_runtime.h"
#include "compat/rules/operator_releases.h"
#include "compat/rules/python_need.h"
#include "compat/rules/system_needs.h"
#include "compat/rules/torch_view.h"

namespace torchwick {

// The tables in torchwick's data folder, and the lean headers' beside it.
struct Knowledge {
  explicit Knowledge(const std::string& folder)
      : history(folder + "/torch_symbols.bin"),
        stable_abi(read_stable_abi(folder + "/python_stable_abi.tsv")),
        operators(folder + "/../include/lean") {}

  History history;
  StableAbi stable_abi;
  OperatorReleases operators;
};

struct TorchNeed {
  std::string abi = "none";  // or "lean", "stable" or "unstable"
  std::vector<Import> imports;
  Strings libraries;  // linked by it or by the bundled libraries that it links
  // From torchwick's record.
  Version built_for;
  Version oldest;
  // Each operator that it calls, with the releases that have it.
  std::map<std::string, ReleaseRange> operators;
  // Those of the history's that lack none of its symbols and operators.
  std::vector<Version> releases;
};

// A library that the package holds, in a place where the loader does not look for it.
struct UnreachedLibrary {
  std::string name;
  const Binary* user;
  const Binary* file;
};

struct Needs {
  const Binary* binary = nullptr;
  std::string platform;
  std::vector<size_t> bundled;  // the package's binaries that it links, directly or not
  std::vector<UnreachedLibrary> unreached;
  bool may_be_preloaded = false;  // the package's Python code may open those first

  RuntimeNeed runtime;
  TorchNeed torch;
  std::string accelerator;  // empty if it needs none
  std::string string_abi;   // empty if nothing shows one
  std::string pybind11;     // the version of its internals
  PythonNeed python;
  SystemNeeds system;

  int cuda_major = 0;
  Version toolkit;            // the CUDA that built it, or the oldest that could have
  Strings outside_libraries;  // neither bundled, nor torch's, Python's or the system's
  // Pieces of the C++ library that come from torch, or else from a libstdc++ with that version.
  std::vector<Import> standard_imports;
  Strings unresolved;  // symbols with no known provider
  Strings borrowed;    // symbols of bundled libraries that it does not link

  bool has_gpu_code() const { return !binary->gpu.images.empty() || binary->gpu.unread_images > 0; }
  // As far as the history can tell.
  bool works_with(const Version& release, const History& history) const {
    return torch.abi == "none" || has_item(torch.releases, release) ||
           history.build(release, platform) == nullptr;
  }
  // The oldest CUDA that the driver must support on any GPU; nothing if that is not known.
  Version oldest_driver() const;
};

// One for each of the package's binaries, which must outlive them.
std::vector<Needs> needs_of(const Package& package, const Knowledge& knowledge);

// Nothing if the record sets no lower bound.
Version oldest_torch_of(const BuildRecord& record);

// The releases in which, for each family of binaries, one finds all its symbols.
std::vector<Version> working_releases(const std::vector<Needs>& all, const History& history);

// Packages ship alternatives and choose one when they run, such as libx_cuda124.so and
// libx_cuda130.so. Those have the same family.
std::string family_of(const Needs& needs);

}  // namespace torchwick
