// Lists of flags and paths, made as values.
#pragma once

#include "support/text.h"

namespace torchwick {

inline Strings concat(std::initializer_list<Strings> lists) {
  Strings all;
  for (const Strings& list : lists) {
    append(all, list);
  }
  return all;
}

Strings mapped(const auto& items, const auto& change) {
  Strings changed;
  std::ranges::transform(items, std::back_inserter(changed), change);
  return changed;
}

Strings filtered(Strings items, const auto& keeps) {
  std::erase_if(items, [&](const std::string& item) { return !keeps(item); });
  return items;
}

}  // namespace torchwick
