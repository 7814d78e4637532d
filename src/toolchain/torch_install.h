// An installed torch, read from its files so that it need not be imported.
#pragma once

#include "support/version.h"

namespace torchwick {

struct TorchInstall {
  // By which the folder of headers is known.
  static constexpr const char* kMainHeader = "/torch/csrc/api/include/torch/all.h";

  // `root` is the folder of the package. An empty one gives a torch that is not installed.
  static TorchInstall read(const std::string& root);

  bool installed() const { return !root.empty(); }
  bool is_older_than(int other_major, int other_minor) const {
    return installed() && std::pair(major, minor) < std::pair(other_major, other_minor);
  }
  bool is_newer_than(int other_major, int other_minor) const {
    return std::pair(major, minor) > std::pair(other_major, other_minor);
  }
  std::string identity() const { return join({version, commit, root}, " "); }
  // Zero for a build without CUDA.
  int cuda_major() const { return static_cast<int>(leading_number(cuda).value_or(0)); }
  // Whether its CUDA runtime has all that this toolkit's has.
  bool has_runtime_of(const Version& toolkit) const {
    return cuda_major() == toolkit.major() && Version::parse(cuda) >= toolkit;
  }

  // Empty if it has no headers.
  std::string header_folder() const;
  Strings include_folders() const;
  std::string library_folder() const { return root + "/lib"; }
  // The start of a wheel's tag, such as linux_x86_64 or win; empty if its libraries do not show it.
  std::string platform() const;
  // The -std flag that torch's own builder passes.
  std::string standard_flag() const;

  std::string root;
  std::string version;  // such as 2.11.0+cu130
  std::string commit;
  std::string cuda;  // such as 13.0
  std::string hip;   // such as 7.1.25424
  bool has_xpu = false;
  int major = 0;
  int minor = 0;
  int patch = 0;
};

}  // namespace torchwick
