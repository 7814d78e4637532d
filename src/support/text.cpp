#include "support/text.h"

#include <charconv>
#include <cmath>

#include "support/error.h"

namespace torchwick {

Strings split(std::string_view text, std::string_view separators) {
  Strings pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) {
      pieces.emplace_back(text.substr(start, end - start));
    }
    start = end + 1;
  }
  return pieces;
}

std::string join(const Strings& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    text.append(&piece == pieces.data() ? "" : separator).append(piece);
  }
  return text;
}

std::string list_some(const Strings& items, size_t most) {
  Strings shown(items.begin(),
                items.begin() + static_cast<ptrdiff_t>(std::min(most, items.size())));
  if (items.size() > most) {
    shown.push_back(std::to_string(items.size() - most) + " more");
  }
  if (shown.size() < 2) {
    return join(shown, "");
  }
  const std::string last = shown.back();
  shown.pop_back();
  return join(shown, ", ") + " and " + last;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const size_t first = text.find_first_not_of(kBlanks);
  return first == std::string_view::npos
             ? ""
             : text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return lower;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

std::string_view line_after(std::string_view text, std::string_view marker) {
  const size_t at = text.find(marker);
  if (at == std::string_view::npos) {
    return {};
  }
  text.remove_prefix(at + marker.size());
  return text.substr(0, text.find('\n'));
}

std::optional<int64_t> leading_number(std::string_view text) {
  text = trim(text);
  int64_t number = 0;
  const bool parsed =
      std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
  return parsed ? std::optional(number) : std::nullopt;
}

uint64_t parse_size(std::string_view text, const std::string& origin) {
  const std::string lower = lower_case(trim(text));
  double number = -1;
  const char* end =
      std::from_chars(lower.data(), lower.data() + lower.size(), number, std::chars_format::fixed)
          .ptr;
  std::string_view unit = trim(end);
  if (const size_t power =
          unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit[0]);
      power != std::string_view::npos) {
    number *= std::pow(1024.0, static_cast<double>(power + 1));
    unit.remove_prefix(unit.substr(1).starts_with('i') ? 2 : 1);
  }
  if (std::isnan(number) || number < 0 || number > 1e18 || !is_one_of(unit, {"", "b"})) {
    throw UsageError(origin + " is \"" + std::string(text) + "\"; give a size such as 500M or 10G");
  }
  return static_cast<uint64_t>(number);
}

std::string format_size(uint64_t bytes) {
  if (bytes < 1024) {
    return std::to_string(bytes) + " B";
  }
  auto size = static_cast<double>(bytes) / 1024;
  size_t power = 0;
  for (; size >= 1024 && power < 3; ++power) {
    size /= 1024;
  }
  const int64_t tenths = std::llround(size * 10);
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " " + "KMGT"[power] +
         "iB";
}

std::string printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string shown;
  for (const char c : text) {
    if (const auto code = static_cast<unsigned char>(c); code < 0x20 || code == 0x7f) {
      shown += {'\\', 'x', kDigits[code / 16], kDigits[code % 16]};
    } else {
      shown += c;
    }
  }
  return shown;
}

std::string c_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    // A question mark could start a trigraph.
    if (byte < 0x20 || byte >= 0x7f || c == '"' || c == '\\' || c == '?') {
      literal += {'\\', static_cast<char>('0' + (byte >> 6)),
                  static_cast<char>('0' + ((byte >> 3) & 7)), static_cast<char>('0' + (byte & 7))};
    } else {
      literal += c;
    }
  }
  return literal + "\"";
}

}  // namespace torchwick
