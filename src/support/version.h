// A dotted number, such as 2.28 or 3.4.30. A missing part compares as zero.
#pragma once

#include <array>
#include <compare>

#include "support/text.h"

namespace torchwick {

struct Version {
  Version() = default;
  constexpr Version(int major, int minor) : parts{major, minor, 0}, count(2) {}
  Version(int major, int minor, int patch) : parts{major, minor, patch}, count(3) {}

  // Reads up to three numbers from the start, and ignores the rest: "2.9.1+cu128" is 2.9.1.
  static Version parse(std::string_view text) {
    Version version;
    while (version.count < 3 && !text.empty() && is_digit(text[0])) {
      int& part = version.parts.at(version.count++);
      for (; !text.empty() && is_digit(text[0]); text.remove_prefix(1)) {
        part = (std::min(part, 99'999) * 10) + (text[0] - '0');
      }
      text = text.starts_with('.') ? text.substr(1) : "";
    }
    return version;
  }

  int major() const { return parts[0]; }
  int minor() const { return parts[1]; }
  Version series() const { return {major(), minor()}; }
  Version next_series() const { return {major(), minor() + 1}; }
  // Whether `other` agrees in every part that this has: 2.9 covers 2.9.1.
  bool covers(const Version& other) const {
    return std::equal(parts.begin(), parts.begin() + count, other.parts.begin());
  }
  std::string text() const {
    std::string joined;
    for (size_t i = 0; i < count; ++i) {
      joined += (i == 0 ? "" : ".") + std::to_string(parts.at(i));
    }
    return joined;
  }

  explicit operator bool() const { return count > 0; }
  bool operator==(const Version& other) const { return parts == other.parts; }
  auto operator<=>(const Version& other) const { return parts <=> other.parts; }

  std::array<int, 3> parts = {};
  size_t count = 0;
};

}  // namespace torchwick
