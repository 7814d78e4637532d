#include "support/shell_words.h"

#include "support/error.h"

namespace torchwick {

Strings split_words(std::string_view text, const std::string& origin) {
  const auto refuse = [&](const std::string& problem) {
    return UsageError(origin + " " + problem + ": " + std::string(text));
  };
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    if (quote == 0 && contains(" \t\r\n", {&c, 1})) {
      in_word = false;
      continue;
    }
    if (quote != '\'' && c == '\\' && next == '\n') {
      ++i;
      continue;
    }
    if (quote != '\'' && (c == '`' || (c == '$' && next == '('))) {
      throw refuse(
          "holds a shell command, and torchwick runs no shell; run it first and pass its output");
    }
    if (!in_word) {
      words.emplace_back();
      in_word = true;
    }
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
      continue;
    }
    if (c == '\\' && next != '\0' &&
        (quote == 0 || (quote == '"' && contains("$`\"\\", {&next, 1})))) {
      c = text[++i];
    }
    words.back() += c;
  }
  if (quote != 0) {
    throw refuse(std::string("has a ") + quote +
                 " that is never closed; close it or put a backslash before it");
  }
  return words;
}

bool is_plain_word(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](char c) {
    return static_cast<unsigned char>(c) < 0x80 &&
           (is_name_character(c) || contains("-+=./:,@%", {&c, 1}));
  });
}

std::string quote_words(const Strings& words) {
  Strings quoted;
  for (const std::string& word : words) {
    quoted.push_back(is_plain_word(word) ? word : "'" + replace_all(word, "'", "'\\''") + "'");
  }
  return join(quoted, " ");
}

}  // namespace torchwick
