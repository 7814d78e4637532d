#include "runtime/libtorch/operator_schema.h"

#include <algorithm>
#include <utility>

#include "support/text.h"

namespace torchwick::runtime {
namespace {

// Takes the text up to the first of `ends` that is outside brackets and quotes, and skips that.
std::string_view take_until(std::string_view& text, std::string_view ends) {
  int depth = 0;
  bool is_quoted = false;
  size_t i = 0;
  for (; i < text.size(); ++i) {
    const char c = text[i];
    if (is_quoted) {
      i += c == '\\' ? 1 : 0;
      is_quoted = c != '"';
    } else if (depth == 0 && ends.find(c) != std::string_view::npos) {
      break;
    } else {
      is_quoted = c == '"';
      depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
    }
  }
  const std::string_view taken = text.substr(0, i);
  text.remove_prefix(std::min(i + 1, text.size()));
  return trim(taken);
}

// The type without its aliasing, and whether that says it is written to.
std::pair<std::string, bool> plain_type(std::string_view type) {
  const size_t open = type.find('(');
  const size_t close = type.find(')');
  if (!type.starts_with("Tensor") || open == std::string_view::npos) {
    return {std::string(type), false};
  }
  return {std::string(type.substr(0, open)).append(type.substr(close + 1)), contains(type, "!")};
}

char result_letter(std::string_view result) {
  static constexpr std::pair<std::string_view, char> kLetters[] = {
      {"Tensor", 'T'}, {"Tensor[]", 'L'},   {"Scalar", 'S'},  {"bool", 'b'},  {"int", 'i'},
      {"float", 'd'},  {"ScalarType", 'y'}, {"SymBool", 'B'}, {"SymInt", 'I'}};
  const auto [type, is_written] = plain_type(take_until(result, " "));
  const auto* found = std::ranges::find(kLetters, type, &std::pair<std::string_view, char>::first);
  if (found == std::end(kLetters)) {
    return '?';
  }
  return is_written && found->second == 'T' ? 'R' : found->second;
}

bool results_fit(std::string_view given, std::string_view wanted) {
  const auto fits = [](char has, char wants) {
    return has == wants || (has == 'I' && wants == 'i') || (has == 'B' && wants == 'b');
  };
  return given.size() >= wanted.size() &&
         std::ranges::equal(given.substr(0, wanted.size()), wanted, fits);
}

}  // namespace

Schema Schema::parse(std::string_view text) {
  Schema schema;
  text.remove_prefix(std::min(text.find('(') + 1, text.size()));
  bool is_keyword_only = false;
  for (std::string_view list = take_until(text, ")"); !list.empty();) {
    std::string_view item = take_until(list, ",");
    if (item == "*") {
      is_keyword_only = true;
      continue;
    }
    const auto [type, is_written] = plain_type(take_until(item, " "));
    take_until(item, "=");
    schema.arguments.push_back({type, std::string(item), is_keyword_only && is_written});
  }
  take_until(text, ">");
  text = trim(text);
  if (text.starts_with('(')) {
    text.remove_prefix(1);
    text = take_until(text, ")");
  }
  while (!text.empty()) {
    schema.returns += result_letter(take_until(text, ","));
  }
  return schema;
}

SchemaMatch match_schema(const Schema& schema, size_t argument_count, std::string_view returns) {
  const size_t count = schema.arguments.size();
  if (argument_count > count || !results_fit(schema.returns, returns)) {
    return {};
  }
  size_t outs = 0;
  while (outs < count && schema.arguments[count - outs - 1].is_out) {
    ++outs;
  }
  // With another result, one of the outs is new.
  if (outs > argument_count || (outs > 0 && schema.returns.size() != returns.size())) {
    return {};
  }
  SchemaMatch match = {true, {}};
  for (size_t i = 0; i < count; ++i) {
    const bool is_added = i >= argument_count - outs && i < count - outs;
    if (is_added && schema.arguments[i].default_value.empty()) {
      return {};
    }
    match.sources.push_back(
        is_added ? -1 : static_cast<int>(i < count - outs ? i : i - (count - argument_count)));
  }
  return match;
}

}  // namespace torchwick::runtime
