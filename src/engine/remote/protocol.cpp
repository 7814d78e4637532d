#include "engine/remote/protocol.h"

#include "support/shell_words.h"

namespace torchwick {

Files roles_of(const PythonEnvironment& python, const TorchInstall& torch,
               const std::optional<CudaKit>& kit) {
  Files roles = {{"own", real_path(python.own_headers)},
                 {"python", python.python_headers.empty() ? "" : python.python_headers[0]},
                 {"cuda", kit ? kit->include_folder : ""},
                 {"torch", torch.root},
                 {"headers", torch.header_folder()}};
  std::erase_if(roles, [](const auto& role) { return role.second.empty(); });
  return roles;
}

std::string in_same_role(const std::string& path, const Files& from, const Files& to) {
  std::string moved;
  size_t longest = 0;
  for (const auto& [role, folder] : from) {
    if ((path == folder || is_inside(path, folder)) && to.contains(role) &&
        folder.size() > longest) {
      longest = folder.size();
      moved = to.at(role) + path.substr(longest);
    }
  }
  return moved;
}

std::string describe_compilers(const Source& source, const Toolchain& tools) {
  const Compiler& compiler = tools.compiler_for(source.is_device);
  Strings words = {compiler.family_name(), compiler.version};
  append(words, compiler.flags);
  return quote_words(words) + " for " + compiler.platform + " with the " + compiler.string_abi +
         " string ABI and the macros " + compiler.macros.substr(0, 8) +
         (tools.kit ? ", and CUDA " + tools.kit->version() : "");
}

}  // namespace torchwick
