#include "toolchain/link_flags.h"

#include "support/paths.h"
#include "toolchain/flags.h"

namespace torchwick {

std::string library_named_by(std::string_view flag) {
  if (flag.starts_with("-l") && !flag.starts_with("-l:")) {
    return std::string(flag.substr(2));
  }
  const std::string file = base_name(flag.substr(flag.starts_with("-l:") ? 3 : 0));
  const size_t end = file.ends_with(".a") ? file.size() - 2 : file.find(".so");
  const bool is_other_option = flag.starts_with('-') && !flag.starts_with("-l:");
  return is_other_option || !file.starts_with("lib") || end == std::string::npos
             ? ""
             : file.substr(3, end - 3);
}

bool is_library_of_torch_or_python(std::string_view flag) {
  const std::string name = library_named_by(flag);
  return name.starts_with("python3") ||
         is_one_of(name, {"c10", "c10_cuda", "c10_hip", "c10_xpu", "caffe2_nvrtc", "kineto",
                          "torch", "torch_cpu", "torch_cuda", "torch_cuda_linalg",
                          "torch_global_deps", "torch_hip", "torch_python", "torch_xpu"});
}

Strings run_path_in(const Strings& flags) {
  Strings words;
  for (const std::string& flag : flags) {
    append(words, flag.starts_with("-Wl,") ? split(flag.substr(4), ",=")
                  : flag == "-Xlinker"     ? Strings()
                                           : Strings{flag});
  }
  Strings folders;
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    append(folders,
           is_one_of(words[i], {"-rpath", "--rpath"}) ? split(words[i + 1], ":") : Strings());
  }
  return folders;
}

bool may_hide_missing_symbols(const Strings& flags) {
  return std::ranges::any_of(with_nested_flags(flags, ""), [](const std::string& flag) {
    return contains_any(flag, {"undef", "unresolved", "noinhibit"}) &&
           !contains_any(flag, {"--no-undefined", "=report-all", "/"});
  });
}

}  // namespace torchwick
