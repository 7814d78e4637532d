// Tables with tabs between their columns. Those in the data folder are compiled in.
#pragma once

#include "support/text.h"

namespace torchwick {

// Of data/NAME.tsv. The build generates this function.
std::string_view table_text(std::string_view name);

// Without its comments. A cell that holds "-" is given as empty.
std::vector<Strings> table_rows(std::string_view name);

// A pattern's `*` stands for any text.
bool matches(std::string_view pattern, std::string_view text);

// The columns of each line of a table that is not a comment.
std::vector<Strings> read_table(const std::string& path);

}  // namespace torchwick
