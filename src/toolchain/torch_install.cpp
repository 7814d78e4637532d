#include "toolchain/torch_install.h"

#include "support/error.h"
#include "support/files.h"
#include "support/paths.h"

namespace torchwick {
namespace {

// The string that a line such as `cuda: Optional[str] = '13.0'` assigns; empty for None.
std::string assigned_text(const std::string& code, const std::string& name) {
  const Strings pieces = split(line_after("\n" + code, "\n" + name), "'\"");
  return pieces.size() >= 2 ? pieces[1] : "";
}

}  // namespace

TorchInstall TorchInstall::read(const std::string& root) {
  TorchInstall torch;
  if (root.empty()) {
    return torch;
  }
  torch.root = real_path(root);
  const std::string code = try_read_file(torch.root + "/version.py").value_or("");
  torch.version = assigned_text(code, "__version__");
  torch.commit = assigned_text(code, "git_version");
  torch.cuda = assigned_text(code, "cuda");
  torch.hip = assigned_text(code, "hip");
  torch.has_xpu = !assigned_text(code, "xpu:").empty() || contains(torch.version, "+xpu");
  const Strings numbers = split(torch.version, ".");
  if (numbers.size() < 3) {
    throw Error(
        torch.root +
        " is where `import torch` leads, but its version.py gives no version. Reinstall torch, " +
        "or rename the folder that hides it");
  }
  torch.major = static_cast<int>(leading_number(numbers[0]).value_or(0));
  torch.minor = static_cast<int>(leading_number(numbers[1]).value_or(0));
  torch.patch = static_cast<int>(leading_number(numbers[2]).value_or(0));
  return torch;
}

std::string TorchInstall::header_folder() const {
  // conda keeps the headers in $PREFIX/include, and the package in
  // $PREFIX/lib/pythonX/site-packages.
  for (const std::string& folder : {root + "/include", root + "/../../../../include"}) {
    if (installed() && is_file(folder + kMainHeader)) {
      return real_path(folder);
    }
  }
  return "";
}

Strings TorchInstall::include_folders() const {
  if (const std::string folder = header_folder(); !folder.empty()) {
    return {folder, real_path(folder + "/torch/csrc/api/include")};
  }
  throw Error("this build needs torch's own headers, and " + root +
              " has none; install a torch that includes them");
}

std::string TorchInstall::platform() const {
  if (is_file(library_folder() + "/c10.lib")) {
    return "win";
  }
  const std::string library = library_folder() + "/libc10.so";
  const std::string machine = is_file(library) ? read_part(library, 18, 1) : "";  // ELF's e_machine
  return machine == "\x3e" ? "linux_x86_64" : machine == "\xb7" ? "linux_aarch64" : "";
}

std::string TorchInstall::standard_flag() const {
  const std::string builder = try_read_file(root + "/utils/cpp_extension.py").value_or("");
  const std::string_view year = line_after(builder, "['-fPIC', '-std=c++").substr(0, 2);
  if (leading_number(year)) {
    return "-std=c++" + std::string(year);
  }
  return is_older_than(2, 12) ? "-std=c++17" : "-std=c++20";
}

}  // namespace torchwick
