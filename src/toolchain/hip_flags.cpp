#include "toolchain/hip_flags.h"

namespace torchwick {
namespace {

// These tune nvcc, or choose NVIDIA's targets. clang has no such option, or always acts so.
bool is_nvcc_switch(std::string_view name) {
  return (name.size() > 1 && name[0] == 't' && is_digit(name[1])) ||
         is_one_of(name,
                   {"expt-relaxed-constexpr", "expt-extended-lambda", "extended-lambda",
                    "use_fast_math", "lineinfo", "generate-line-info", "resource-usage",
                    "res-usage", "extra-device-vectorization", "source-in-ptx", "src-in-ptx",
                    "no-compress", "Wno-deprecated-gpu-targets", "dlink-time-opt",
                    "allow-unsupported-compiler", "forward-unknown-to-host-compiler", "dlto"});
}

bool is_nvcc_option(std::string_view name) {
  return is_one_of(
      name, {"gencode", "generate-code", "arch", "gpu-architecture", "code", "gpu-code", "t",
             "threads", "Xptxas", "ptxas-options", "Xcudafe", "Xfatbin", "ccbin", "compiler-bindir",
             "maxrregcount", "diag-suppress", "split-compile", "compress-mode"});
}

// What stands for one flag, whose option is `name` and which has `value`.
Strings hip_counterpart(const std::string& name, const std::string& value) {
  if (is_one_of(name, {"Xcompiler", "compiler-options"})) {
    Strings flags;
    for (const std::string& flag : split(value, ", ")) {
      append(flags, flag.starts_with("-m") ? Strings{"-Xarch_host", flag} : Strings{flag});
    }
    return flags;
  }
  if (is_one_of(name, {"rdc", "relocatable-device-code"})) {
    return {value == "true" ? "-fgpu-rdc" : "-fno-gpu-rdc"};
  }
  return {};
}

// `flag` is -DNAME=VALUE or -UNAME.
Strings hip_macro(const std::string& flag, bool keeps_macros) {
  const size_t at = flag.find("CUDA");
  if (at == std::string::npos || at > flag.find_first_of("=(")) {
    return {flag};
  }
  const std::string renamed = flag.substr(0, at) + "HIP" + flag.substr(at + 4);
  return keeps_macros ? Strings{flag, renamed} : Strings{renamed};
}

}  // namespace

Strings rocm_macros() { return {"-D__HIP_PLATFORM_AMD__=1", "-DUSE_ROCM=1", "-DHIPBLAS_V2"}; }

HipFlags flags_for_hip(const Strings& flags, bool keeps_macros, Strings common) {
  HipFlags result;
  for (size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    const size_t start = std::min(flag.find_first_not_of('-'), flag.size());
    const size_t equals = flag.find('=');
    const std::string name = start == 0 ? "" : flag.substr(start, equals - start);
    const bool is_renamed =
        is_one_of(name, {"Xcompiler", "compiler-options", "rdc", "relocatable-device-code"});
    const bool is_split = equals == std::string::npos && i + 1 < flags.size() &&
                          (is_renamed || is_nvcc_option(name) || is_one_of(flag, {"-D", "-U"}) ||
                           starts_with_any(flag, {"-Xclang", "-Xarch_", "-mllvm"}));
    const Strings given = is_split ? Strings{flag, flags[++i]} : Strings{flag};

    Strings taken = given;
    if (starts_with_any(flag, {"-D", "-U"})) {
      const std::string whole = join(given, "");
      const bool is_users = !whole.substr(2).starts_with("__");  // CUDA's own mean nothing here
      if (const auto stays = std::ranges::find(common, whole); is_users && stays != common.end()) {
        common.erase(stays);
      } else {
        taken = hip_macro(whole, keeps_macros && is_users);
      }
    } else if (is_renamed || is_nvcc_option(name) || is_nvcc_switch(name)) {
      taken = hip_counterpart(name, is_split ? given[1] : std::string(line_after(flag, "=")));
    }
    if (join(taken, "") != join(given, "")) {
      result.changes.push_back(join(given, " ") +
                               (taken.empty() ? " is left out" : " becomes " + join(taken, " ")));
    }
    append(result.flags, taken);
  }
  return result;
}

}  // namespace torchwick
