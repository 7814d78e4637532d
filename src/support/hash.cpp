#include "support/hash.h"

#include <array>

namespace torchwick {

Hasher& Hasher::add(std::string_view text) {
  add_bytes(std::to_string(text.size()) + ":");
  add_bytes(text);
  return *this;
}

Hasher& Hasher::add_all(const Strings& texts) {
  add(std::to_string(texts.size()));
  for (const std::string& text : texts) {
    add(text);
  }
  return *this;
}

std::string Hasher::finish() {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const std::array<unsigned char, 32> bytes = final_bytes();
  std::string hex;
  for (size_t i = 0; i < 16; ++i) {
    hex += {kDigits[bytes[i] >> 4], kDigits[bytes[i] & 15]};
  }
  return hex;
}

std::string digest(std::string_view bytes) {
  Hasher hasher;
  hasher.add_bytes(bytes);
  return hasher.finish();
}

}  // namespace torchwick
