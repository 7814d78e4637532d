// OpenSSL's low-level functions are used because its EVP layer loads providers and a configuration
// file, which costs more than a cached load.
#include <openssl/aes.h>
#include <openssl/modes.h>
#include <openssl/sha.h>

#include <cstdlib>

#include "support/hash.h"

// The link puts these in place of OpenSSL's own, which from 3.1 bring in 5 MB of its archive.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void* __wrap_CRYPTO_malloc(size_t size, const char* /*file*/, int /*line*/) {
  return std::malloc(size);
}
extern "C" void __wrap_CRYPTO_clear_free(void* memory, size_t /*size*/, const char* /*file*/,
                                         int /*line*/) {
  std::free(memory);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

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

// GMAC with a fixed key, which processors compute at the speed of their memory.
std::string quick_digest(std::string_view bytes) {
  constexpr std::array<unsigned char, 16> kZeros = {};
  AES_KEY key;
  AES_set_encrypt_key(kZeros.data(), 128, &key);
  const auto encrypt = [](const unsigned char* from, unsigned char* to, const void* own_key) {
    AES_encrypt(from, to, static_cast<const AES_KEY*>(own_key));
  };
  const std::unique_ptr<GCM128_CONTEXT, void (*)(GCM128_CONTEXT*)> state(
      CRYPTO_gcm128_new(&key, encrypt), CRYPTO_gcm128_release);
  if (!state) {
    throw std::bad_alloc();
  }
  CRYPTO_gcm128_setiv(state.get(), kZeros.data(), 12);
  CRYPTO_gcm128_aad(state.get(), reinterpret_cast<const unsigned char*>(bytes.data()),
                    bytes.size());
  std::string tag(16, '\0');
  CRYPTO_gcm128_tag(state.get(), reinterpret_cast<unsigned char*>(tag.data()), tag.size());
  return tag;
}

}  // namespace torchwick
