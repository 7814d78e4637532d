#include "engine/exec/line_markers.h"

#include <ranges>

namespace torchwick {

void rename_line_markers(const std::string& file, const FolderNames& names) {
  const std::string text = read_file(file);
  if (!contains_any(text, {"__builtin_FILE", "__builtin_source_location"})) {
    return;
  }
  std::string renamed;
  for (size_t start = 0; start < text.size();) {
    std::string line =
        text.substr(start, std::min(text.find('\n', start), text.size() - 1) + 1 - start);
    start += line.size();
    if (const size_t quote = line.find('"');
        line.starts_with("# ") && quote != std::string::npos && is_digit(line[2])) {
      for (const auto& [folder, name] : std::views::reverse(names)) {
        // As a preprocessor writes a path between quotes.
        const std::string old = replace_all(replace_all(folder, "\\", "\\\\"), "\"", "\\\"");
        if (line.compare(quote + 1, old.size() + 1, old + "/") == 0) {
          line.replace(quote + 1, old.size(), name);
          break;
        }
      }
    }
    renamed += line;
  }
  write_file(file, renamed);
}

std::string with_real_places(const std::string& diagnostics, const FolderNames& names) {
  std::string text = "\n" + diagnostics;
  for (const auto& [folder, name] : names) {
    text = name.empty() ? text : replace_all(text, "\n" + name + "/", "\n" + folder + "/");
  }
  return text.substr(1);
}

}  // namespace torchwick
