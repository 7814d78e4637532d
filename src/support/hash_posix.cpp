// OpenSSL's low-level functions are used because its EVP layer loads providers and a configuration
// file, which costs more than a cached load.
#include <openssl/sha.h>

#include "support/hash.h"

namespace torchwick {

Hasher::Hasher() : state_(std::make_shared<SHA256_CTX>()) {
  SHA256_Init(static_cast<SHA256_CTX*>(state_.get()));
}

void Hasher::add_bytes(std::string_view bytes) {
  SHA256_Update(static_cast<SHA256_CTX*>(state_.get()), bytes.data(), bytes.size());
}

std::array<unsigned char, 32> Hasher::final_bytes() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> bytes{};
  SHA256_Final(bytes.data(), static_cast<SHA256_CTX*>(state_.get()));
  return bytes;
}

}  // namespace torchwick
