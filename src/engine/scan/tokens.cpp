#include "engine/scan/tokens.h"

#include <utility>

namespace torchwick {
namespace {

// No header's name has more tokens, and no raw string's delimiter more characters.
constexpr size_t kLongestHeaderName = 100;
constexpr size_t kLongestDelimiter = 16;

// The end of a quoted literal. One that is not closed on its line is a stray quote, as in #error.
size_t end_of_literal(std::string_view text, size_t start) {
  for (size_t at = start + 1; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == text[start]) {
      return at + 1;
    }
    at += text[at] != '\\' ? 0U : text.substr(at).starts_with("\\\r\n") ? 2U : 1U;
  }
  return start + 1;
}

size_t end_after(std::string_view text, std::string_view closer, size_t start) {
  const size_t at = text.find(closer, start);
  return at == std::string_view::npos ? text.size() : at + closer.size();
}

// The end of a comment or of a line's continuation; `start` if there is neither.
size_t end_of_gap(std::string_view text, size_t start) {
  const std::string_view rest = text.substr(start);
  if (starts_with_any(rest, {"\\\n", "\\\r\n"})) {
    return end_after(text, "\n", start);
  }
  if (rest.starts_with("/*")) {
    return end_after(text, "*/", start + 2);
  }
  return rest.starts_with("//") ? std::min(text.find_first_of("\r\n", start), text.size()) : start;
}

size_t end_of_token(std::string_view text, size_t start) {
  if (text[start] == '"' || text[start] == '\'') {
    return end_of_literal(text, start);
  }
  if (!is_name_character(text[start])) {
    const char next = start + 1 < text.size() ? text[start + 1] : ' ';
    return start +
           ((text[start] == ':' && next == ':') || (text[start] == '-' && next == '>') ? 2 : 1);
  }
  size_t end = start;
  while (end < text.size() &&
         (is_name_character(text[end]) ||
          (is_digit(text[start]) && (text[end] == '\'' || text[end] == '.')))) {
    ++end;
  }
  if (end < text.size() && text[end] == '"' &&
      is_one_of(text.substr(start, end - start), {"R", "LR", "uR", "UR", "u8R"})) {
    const std::string_view rest = text.substr(end + 1, kLongestDelimiter);
    return end_after(text, ")" + std::string(rest.substr(0, rest.find('('))) + "\"", end);
  }
  return end;
}

}  // namespace

Tokens Tokens::between(size_t first, size_t end) const {
  end = std::min(end, size());
  first = std::min(first, end);
  return all_.subspan(first, end - first);
}

bool Tokens::is_torch_namespace(size_t i) const {
  return (*this)[i + 1] == "::" &&
         is_one_of((*this)[i], {"at", "c10", "c10d", "caffe2", "torch", "py", "pybind11"});
}

size_t Tokens::closer(size_t open) const {
  const bool is_angle = (*this)[open] == "<";
  int64_t depth = 0;
  int64_t angles = 0;
  for (size_t i = open; i < size(); ++i) {
    const char mark = all_[i].text.size() == 1 ? all_[i].text[0] : ' ';
    depth += mark == '(' || mark == '[' || mark == '{';
    depth -= mark == ')' || mark == ']' || mark == '}';
    angles += depth == 0 ? (mark == '<') - (mark == '>') : 0;
    if (is_angle ? depth < 0 || angles == 0 || (depth == 0 && mark == ';') : depth == 0) {
      return i;
    }
  }
  return size();
}

size_t Tokens::end_of_line(size_t i) const {
  do {
    ++i;
  } while (i < size() && !all_[i].starts_line);
  return i;
}

std::string Tokens::header_name(size_t i) const {
  const std::string_view first = (*this)[i];
  if (first.size() > 1 && first.starts_with('"')) {
    return std::string(first.substr(1, first.size() - 2));
  }
  const Tokens rest = between(i + 1, first == "<" ? i + kLongestHeaderName : 0);
  const auto end = std::ranges::find(rest, ">", &Token::text);
  return end == rest.end() ? "" : join(Tokens({rest.begin(), end}).texts(), "");
}

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  tokens.reserve(text.size() / 4);
  bool starts_line = true;
  int32_t line = 1;
  for (size_t at = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < text.size();) {
    const char first = text[at];
    if (static_cast<unsigned char>(first) <= ' ') {
      starts_line |= first == '\n' || first == '\r';
      line += first == '\n' ? 1 : 0;
      ++at;
      continue;
    }
    size_t end = first == '\\' || first == '/' ? end_of_gap(text, at) : at;
    const bool is_token = end == at;
    if (is_token) {
      end = end_of_token(text, at);
      tokens.push_back({{text.data() + at, end - at}, line, std::exchange(starts_line, false)});
    }
    if (!is_token || !is_name_character(text[end - 1]) || end == text.size()) {
      line += static_cast<int32_t>(std::count(text.data() + at, text.data() + end, '\n'));
    }
    at = end;
  }
  return tokens;
}

Strings leading_includes(std::string_view text) {
  const std::vector<Token> all = tokenize(text);
  const Tokens tokens(all);
  Strings headers;
  for (size_t i = 0; tokens[i] == "#" && tokens[i + 1] == "include" && tokens[i + 2] == "<";
       i = tokens.closer(i + 2) + 1) {
    headers.push_back(tokens.header_name(i + 2));
  }
  return headers;
}

}  // namespace torchwick
