#include "binary/scan.h"

namespace torchwick {

std::string_view up_to_zero(std::string_view text, uint64_t offset) {
  text.remove_prefix(std::min<uint64_t>(offset, text.size()));
  return text.substr(0, text.find('\0'));
}

std::string find_pybind11_key(const Bytes& constants) {
  constexpr std::string_view kStart = "__pybind11_internals_v";
  constexpr uint64_t kStep = kMegabyte / 4;
  constexpr uint64_t kLongestKey = 200;
  for (uint64_t offset = 0; offset < constants.size(); offset += kStep) {
    const std::string text = constants.from(offset).start(kStep + kStart.size());
    if (const void* found = memmem(text.data(), text.size(), kStart.data(), kStart.size())) {
      offset += static_cast<uint64_t>(static_cast<const char*>(found) - text.data());
      return std::string(up_to_zero(constants.from(offset).start(kLongestKey)));
    }
  }
  return "";
}

}  // namespace torchwick
