#include "engine/exec/line_markers.h"

#include <ranges>

namespace torchwick {

std::string with_markers_renamed(const std::string& text, const FolderNames& names) {
  // As a preprocessor writes a path between quotes.
  FolderNames quoted = names;
  for (auto& [folder, name] : quoted) {
    folder = replace_all(replace_all(folder, "\\", "\\\\"), "\"", "\\\"") + "/";
  }
  std::string renamed;
  size_t copied = 0;
  for (size_t line = 0; line < text.size();
       line = std::min(text.find("\n# ", line), text.size()) + 1) {
    const size_t quote = text.find_first_of("\"\n", line);
    if (quote == std::string::npos || text[quote] != '"' || !is_digit(text[line + 2])) {
      continue;
    }
    for (const auto& [folder, name] : std::views::reverse(quoted)) {
      if (text.compare(quote + 1, folder.size(), folder) == 0) {
        renamed.append(text, copied, quote + 1 - copied).append(name);
        copied = quote + folder.size();
        break;
      }
    }
  }
  return renamed.append(text, copied);
}

void rename_line_markers(const std::string& file, const FolderNames& names) {
  const std::string text = read_file(file);
  if (contains_any(text, {"__builtin_FILE", "__builtin_source_location"})) {
    write_file(file, with_markers_renamed(text, names));
  }
}

std::string with_real_places(const std::string& diagnostics, const FolderNames& names) {
  std::string text = "\n" + diagnostics;
  for (const auto& [folder, name] : names) {
    text = name.empty() ? text : replace_all(text, "\n" + name + "/", "\n" + folder + "/");
  }
  return text.substr(1);
}

}  // namespace torchwick
