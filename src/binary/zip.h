// Zip archives, zip64 too, as PKWARE's APPNOTE describes them. A member's name is only ever text:
// nothing is written under it.
#pragma once

#include "binary/inflate.h"

namespace torchwick {

struct ZipMember {
  std::string name;
  uint64_t size = 0;
  uint32_t checksum = 0;
  Packing packing = Packing::kStored;
  Bytes packed;
};

// Refuses an archive whose members overlap or would pass the limits of size and expansion.
std::vector<ZipMember> list_zip(const Bytes& archive);

// Checks the member's size and checksum. Gives its content if `wanted` accepts the first 64 bytes.
std::optional<Bytes> extract(const ZipMember& member,
                             const std::function<bool(std::string_view start)>& wanted,
                             const FastInflate& fast = nullptr);

}  // namespace torchwick
