#include "commands/wrapper/own_headers.h"

#include <set>

#include "engine/scan/local_files.h"
#include "toolchain/flags.h"

namespace torchwick {
namespace {

std::string escaped_for_make(const std::string& path) {
  return replace_all(replace_all(replace_all(path, "$", "$$"), " ", "\\ "), "#", "\\#");
}

}  // namespace

OwnHeaders::OwnHeaders(const FileCommand& command) : files({command.file}) {
  const Strings folders = filtered(include_folders_in(with_nested_flags(command.flags, "")),
                                   [](auto& folder) { return !is_system_folder(folder); });
  std::set<std::string> seen = {command.file};
  const auto add = [&](const Strings& names, const std::string& beside) {
    for (const std::string& name : names) {
      const Strings found = files_in(concat({{beside}, folders}), name);
      names_cuda |= found.empty() && contains_any(lower_case(name), {"cud", "cublas", "nccl"});
      for (const std::string& path : mapped(found, real_location)) {
        append(files, seen.insert(path).second ? Strings{path} : Strings());
      }
    }
  };
  add(forced_includes_in(command.flags), "/");
  for (size_t i = 0; i < files.size(); ++i) {
    const Mentions mentions = mentions_in(try_read_file(files[i]).value_or(""));
    may_have_more |= mentions.has_computed_include || mentions.has_computed_embed;
    add(mentions.all(), parent_of(files[i]));
  }
  files.push_back(command.torch_root + "/version.py");
}

std::string OwnHeaders::depfile(const std::string& target) const {
  // A file that never exists has the link run each time, and the cache then tells what changed.
  const Strings all = mapped(
      concat({filtered(files, is_file), may_have_more ? Strings{"/torchwick/always"} : Strings()}),
      escaped_for_make);
  std::string text = escaped_for_make(target) + ": " + join(all, " \\\n ") + "\n";
  for (size_t i = 1; i < all.size(); ++i) {
    text += all[i] + ":\n";
  }
  return text;
}

}  // namespace torchwick
