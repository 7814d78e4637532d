// A POSIX shell's quoting rules, for text that users wrote for a shell. Nothing is ever run by one.
#pragma once

#include "support/text.h"

namespace torchwick {

// Splits into words and removes quotes. A `$` is ordinary text. A command substitution or an open
// quote is a UsageError that names `origin`.
Strings split_words(std::string_view text, const std::string& origin);

// The words as one line that a user can paste into a shell.
std::string quote_words(const Strings& words);

// Whether a shell would take the word as it is, with no quotes.
bool is_plain_word(std::string_view word);

}  // namespace torchwick
