// Lists of flags and paths, made as values.
#pragma once

#include "support/files.h"
#include "support/paths.h"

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

// The files that have this name in any of the folders.
inline Strings files_in(const Strings& folders, const std::string& name) {
  const auto place = [&](const std::string& folder) { return path_from(folder, name); };
  return filtered(mapped(folders, place), is_file);
}

}  // namespace torchwick
