// Searching a large table whose rows are sorted, without splitting it. Its first line is a comment.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace torchwick {

// The first line that is not less than `start`.
std::string_view line_from(std::string_view table, std::string_view start);

// What follows `key` and a tab in the first row that starts so.
std::optional<std::string_view> find_row(std::string_view table, std::string_view key);

// Every row that starts with `key` and a tab, whole.
std::vector<std::string_view> rows_of(std::string_view table, std::string_view key);

}  // namespace torchwick
