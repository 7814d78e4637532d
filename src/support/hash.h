// Content digests: the first 128 bits of SHA-256, in hexadecimal.
#pragma once

#include <openssl/sha.h>

#include "support/text.h"

namespace torchwick {

class Hasher {
 public:
  Hasher();
  void add_bytes(std::string_view bytes);
  // These record lengths too, so that "ab", "c" and "a", "bc" differ.
  Hasher& add(std::string_view text);
  Hasher& add_all(const Strings& texts);
  std::string finish();

 private:
  SHA256_CTX state_{};
};

std::string digest(std::string_view bytes);

}  // namespace torchwick
