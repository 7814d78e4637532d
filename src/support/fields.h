// The text form of cache manifests and build records: one `key=value` a line. In a value, `\n`
// stands for a line break and `\\` for a backslash. Keys may repeat, and readers skip unknown ones.
#pragma once

#include <utility>

#include "support/text.h"

namespace torchwick {

struct Fields {
  static Fields parse(std::string_view text);
  std::string text() const;

  void add(std::string key, std::string value) {
    lines.emplace_back(std::move(key), std::move(value));
  }
  // The first value, or an empty one.
  std::string get(std::string_view key) const;
  Strings all(std::string_view key) const;

  std::vector<std::pair<std::string, std::string>> lines;
};

}  // namespace torchwick
