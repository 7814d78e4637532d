// What the ELF and PE readers share.
#pragma once

#include "support/bytes.h"

namespace torchwick {

// Many entries can point into one long string, so a small file could spell gigabytes of names.
class NameBudget {
 public:
  explicit NameBudget(const Bytes& file)
      : left_(std::min(kMegabyte + (4 * file.size()), 2 * kLargestTable)) {}

  std::string take(std::string_view name) {
    if (name.size() + sizeof(std::string) > left_) {
      throw BadContent("has more names than the limit for a file of its size");
    }
    left_ -= name.size() + sizeof(std::string);
    return std::string(name);
  }

 private:
  uint64_t left_;
};

// The text from `offset` up to a zero byte or the end.
std::string_view up_to_zero(std::string_view text, uint64_t offset = 0);

// The text of torchwick's note among these ELF notes. A DLL has one too, in a section of its own.
std::string find_record(std::string_view notes);

// The operators whose calls left their marks in a lean binary's writable sections, sorted. See
// TORCHWICK_CALL_WITH.
Strings find_calls(const std::vector<Bytes>& sections);

// Empty if these constants have none.
std::string find_pybind11_key(const Bytes& constants);

}  // namespace torchwick
