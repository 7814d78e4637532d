// Digests of just what a kernel is compiled from, so that other edits to its file leave them as
// they were.
#pragma once

#include "engine/kernels/reach.h"

namespace torchwick {

class KernelKeys {
 public:
  // With `has_line_info`, the code tells where each line stands.
  KernelKeys(const Outline& outline, const Reach& reach, bool has_line_info)
      : outline_(outline), reach_(reach), has_line_info_(has_line_info) {}

  // `symbols` are mangled names, of kernels and variables.
  std::string of(const Strings& symbols);
  // Whether that key has the source's paths and line numbers in it.
  bool has_places(const Strings& symbols) { return find(symbols).has_places; }

 private:
  struct Key {
    std::string digest;
    bool has_places = false;
  };

  const Key& find(const Strings& symbols);
  Key of_names(const NameList& names) const;
  void describe(size_t first, size_t end, bool with_places, std::string& text) const;

  const Outline& outline_;
  const Reach& reach_;
  bool has_line_info_;
  // A template's instances mostly differ only in numbers.
  std::map<NameList, Key> by_names_;
};

}  // namespace torchwick
