#include "support/fields.h"

namespace torchwick {
namespace {

std::string unescape(std::string_view text) {
  if (!contains(text, "\\")) {
    return std::string(text);
  }
  std::string value;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool escaped = text[i] == '\\' && i + 1 < text.size();
    i += escaped ? 1 : 0;
    value += escaped && text[i] == 'n' ? '\n' : text[i];
  }
  return value;
}

}  // namespace

Fields Fields::parse(std::string_view text) {
  Fields fields;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (const size_t equals = line.find('='); equals != std::string_view::npos) {
      fields.add(std::string(line.substr(0, equals)), unescape(line.substr(equals + 1)));
    }
  }
  return fields;
}

std::string Fields::text() const {
  std::string text;
  for (const auto& [key, value] : lines) {
    text.append(key)
        .append("=")
        .append(replace_all(replace_all(value, "\\", "\\\\"), "\n", "\\n"))
        .append("\n");
  }
  return text;
}

std::string Fields::get(std::string_view key) const {
  const auto found = std::ranges::find(lines, key, &decltype(lines)::value_type::first);
  return found != lines.end() ? found->second : "";
}

Strings Fields::all(std::string_view key) const {
  Strings values;
  for (const auto& [name, value] : lines) {
    if (name == key) {
      values.push_back(value);
    }
  }
  return values;
}

}  // namespace torchwick
