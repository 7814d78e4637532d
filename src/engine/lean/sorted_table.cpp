#include "engine/lean/sorted_table.h"

#include <algorithm>
#include <string>

namespace torchwick {

std::string_view line_from(std::string_view table, std::string_view start) {
  const auto line_at = [&](size_t at) { return table.substr(at, table.find('\n', at) - at); };
  size_t low = table.find('\n') + 1;
  for (size_t high = table.size(); low < high;) {
    const size_t middle = table.rfind('\n', ((low + high) / 2) - 1) + 1;
    if (const std::string_view line = line_at(middle); line < start) {
      low = middle + line.size() + 1;
    } else {
      high = middle;
    }
  }
  return line_at(std::min(low, table.size()));
}

std::optional<std::string_view> find_row(std::string_view table, std::string_view key) {
  const std::string start = std::string(key) + "\t";
  const std::string_view line = line_from(table, start);
  return line.starts_with(start) ? std::optional(line.substr(start.size())) : std::nullopt;
}

std::vector<std::string_view> rows_of(std::string_view table, std::string_view key) {
  const std::string start = std::string(key) + "\t";
  std::vector<std::string_view> rows;
  table.remove_prefix(static_cast<size_t>(line_from(table, start).data() - table.data()));
  while (table.starts_with(start)) {
    rows.push_back(table.substr(0, table.find('\n')));
    table.remove_prefix(std::min(rows.back().size() + 1, table.size()));
  }
  return rows;
}

}  // namespace torchwick
