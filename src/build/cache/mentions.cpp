#include "build/cache/mentions.h"

namespace torchwick {
namespace {

// The name in `"name"` or `<name>` at the start of the text.
std::string_view header_name(std::string_view text) {
  const size_t end =
      text.empty() ? std::string_view::npos : text.find(text[0] == '<' ? '>' : '"', 1);
  return starts_with_any(text, {"\"", "<"}) && end != std::string_view::npos
             ? text.substr(1, end - 1)
             : "";
}

std::string_view skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// What looks like a header's name in a directive. A macro may hand it to __has_include.
Strings header_names_in(std::string_view line) {
  Strings names;
  for (size_t at = 0; (at = line.find_first_of("\"<", at)) != std::string_view::npos; ++at) {
    const std::string_view name = header_name(line.substr(at));
    if (contains_any(name, {".h", ".cuh", ".inc"}) && !contains_any(name, {" ", "("})) {
      names.emplace_back(name);
    }
  }
  return names;
}

}  // namespace

Mentions mentions_in(std::string_view text) {
  Mentions found;
  for (size_t at = 0; (at = text.find('#', at)) != std::string_view::npos;) {
    if (const std::string_view rest = skip(text.substr(++at), " \t"); rest.starts_with("include")) {
      const std::string_view operand =
          skip(rest.substr(rest.starts_with("include_next") ? 12 : 7), " \t");
      if (const std::string_view name = header_name(operand); !name.empty()) {
        (operand[0] == '"' ? found.quoted : found.angled).emplace_back(name);
      }
      found.has_computed_include |= !starts_with_any(operand, {"\"", "<"});
    } else if (starts_with_any(rest, {"define", "if", "elif"})) {
      append(found.tested, header_names_in(rest.substr(0, rest.find('\n'))));
    }
  }
  for (size_t at = 0; (at = text.find("__has_include", at)) != std::string_view::npos;) {
    at += std::string_view("__has_include").size();
    if (const std::string_view name = header_name(skip(text.substr(at), "_next \t("));
        !name.empty() && !contains(name, "\n")) {
      found.tested.emplace_back(name);
    }
  }
  for (size_t at = 0; (at = text.find(".incbin", at)) != std::string_view::npos;) {
    const std::string_view operand =
        skip(text.substr(at += std::string_view(".incbin").size()), " \t\\\"");
    found.tested.emplace_back(operand.substr(0, operand.find_first_of("\\\"\n")));
  }
  return found;
}

}  // namespace torchwick
