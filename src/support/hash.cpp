// OpenSSL's low-level functions are used because its EVP layer loads providers and a configuration
// file, which costs more than a cached load.
#include "support/hash.h"

#include <array>

namespace torchwick {

Hasher::Hasher() { SHA256_Init(&state_); }

void Hasher::add_bytes(std::string_view bytes) {
  SHA256_Update(&state_, bytes.data(), bytes.size());
}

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
  std::array<unsigned char, SHA256_DIGEST_LENGTH> bytes{};
  SHA256_Final(bytes.data(), &state_);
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
