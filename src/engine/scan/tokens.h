// C++ text as tokens, before any preprocessing.
#pragma once

#include <span>

#include "engine/spec/lists.h"

namespace torchwick {

struct Token {
  std::string_view text;
  int32_t line = 1;
  bool starts_line = false;
};

inline bool is_identifier(std::string_view text) {
  return !text.empty() && is_name_character(text[0]) && !is_digit(text[0]) && text.back() != '"';
}

// A view in which any position may be read. One before the start wraps round to beyond the end,
// and those hold no text.
class Tokens {
 public:
  Tokens(std::span<const Token> all) : all_(all) {}

  size_t size() const { return all_.size(); }
  const Token& token(size_t i) const { return all_[i]; }
  std::string_view operator[](size_t i) const { return i < all_.size() ? all_[i].text : ""; }
  Tokens between(size_t first, size_t end) const;
  Tokens from(size_t first) const { return between(first, size()); }
  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }

  bool has(std::string_view text) const {
    return std::ranges::count(all_, text, &Token::text) != 0;
  }
  Strings texts() const {
    return mapped(all_, [](const Token& each) { return std::string(each.text); });
  }
  bool is_name(size_t i) const { return is_identifier((*this)[i]); }
  // Whether it is `at`, `c10` or their like, before a `::`.
  bool is_torch_namespace(size_t i) const;
  // The position of what closes the bracket at `open`, or size(). A `<` that turns out to be a
  // comparison is closed where its statement or its own brackets end.
  size_t closer(size_t open) const;
  // The position of the first token of the next line.
  size_t end_of_line(size_t i) const;
  // The name in the "..." or <...> that starts at `i`; nothing if there is none.
  std::string header_name(size_t i) const;

 private:
  std::span<const Token> all_;
};

// Comments are left out. The tokens point into `text`.
std::vector<Token> tokenize(std::string_view text);

// The headers in the #include <...> lines with which the text starts.
Strings leading_includes(std::string_view text);

}  // namespace torchwick
