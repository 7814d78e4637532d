#include "support/data_tables.h"

#include "support/files.h"

namespace torchwick {

std::vector<Strings> table_rows(std::string_view name) {
  std::vector<Strings> rows;
  for (const std::string& line : split(table_text(name), "\r\n")) {
    if (!line.starts_with('#')) {
      std::ranges::replace(rows.emplace_back(split(line, "\t")), std::string("-"), std::string());
    }
  }
  return rows;
}

bool matches(std::string_view pattern, std::string_view text) {
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos || !text.starts_with(pattern.substr(0, star))) {
    return pattern == text;
  }
  const std::string_view rest = pattern.substr(star + 1);
  const std::string_view next = rest.substr(0, rest.find('*'));
  if (next == rest) {
    return text.substr(star).ends_with(rest);
  }
  for (size_t at = star; (at = text.find(next, at)) != std::string_view::npos; ++at) {
    if (matches(rest, text.substr(at))) {
      return true;
    }
  }
  return false;
}

std::vector<Strings> read_table(const std::string& path) {
  std::vector<Strings> rows;
  for (const std::string& line : split(read_file(path), "\n")) {
    if (!line.starts_with('#')) {
      rows.push_back(split(line, "\t"));
    }
  }
  return rows;
}

}  // namespace torchwick
