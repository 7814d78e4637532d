// Undoing deflate and Zstandard.
#pragma once

#include <functional>

#include "support/bytes.h"

namespace torchwick {

enum class Packing : uint8_t { kStored, kDeflate, kZlib };

// Passes the content on in pieces, for as long as `consume` gives true.
void unpack(const Bytes& packed, Packing packing,
            const std::function<bool(std::string_view)>& consume);

// At most `limit` bytes from the start of a zlib stream.
std::string unpack_start(const Bytes& packed, uint64_t limit);

// The same for Zstandard; nothing if this machine has no libzstd.
std::optional<std::string> unpack_zstd_start(const Bytes& packed, uint64_t limit);

}  // namespace torchwick
