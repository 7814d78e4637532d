#include "binary/offload_bundle.h"

#include "binary/inflate.h"

namespace torchwick {
namespace {

constexpr std::string_view kPlain = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressed = "CCOB";
constexpr uint64_t kAlignment = 4096;
constexpr uint64_t kLargestIndex = 16 * 1024;
constexpr uint64_t kMostBundles = 100'000;

// The index at a bundle's start lists its parts. Gives the size of the whole bundle.
uint64_t read_index(const Bytes& bundle, GpuCode& code) {
  const Bytes index(bundle.start(kLargestIndex));
  if (index.start(kPlain.size()) != kPlain) {
    throw_damaged("its GPU code is not an offload bundle");
  }
  std::set<GpuTarget> targets;
  uint64_t position = kPlain.size() + 8;
  uint64_t end = position;
  for (auto left = index.at<uint64_t>(kPlain.size()); left > 0; --left) {
    const auto [offset, size, name_size] = index.at<std::array<uint64_t, 3>>(position);
    // Such as hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+
    const std::string name = index.part(position + 24, name_size).text();
    position += 24 + name_size;
    end = std::max({end, position, offset + size});
    if (const size_t at = std::min(name.find("gfx"), name.find("amdgcnspirv"));
        at != std::string::npos && size > 0) {
      targets.insert({name.substr(at), {}});
    }
  }
  if (!targets.empty()) {
    ++code.images[targets];
  }
  return end;
}

// Gives the bundle's size, or zero for the first version of the format, which does not state it.
uint64_t read_compressed(const Bytes& bundle, GpuCode& code) {
  constexpr std::array<uint64_t, 3> kHeaderSizes = {20, 24, 32};
  const auto [version, method] = bundle.at<std::array<uint16_t, 2>>(kCompressed.size());
  if (version < 1 || version > kHeaderSizes.size() || method > 1) {
    ++code.unread_images;
    return 0;
  }
  const uint64_t size = version == 1   ? 0
                        : version == 2 ? bundle.at<uint32_t>(8)
                                       : bundle.at<uint64_t>(8);
  const Bytes packed = bundle.part(0, version == 1 ? std::min(bundle.size(), kMegabyte) : size)
                           .from(kHeaderSizes.at(version - 1));
  const std::optional<std::string> index =
      method == 0 ? unpack_start(packed, kLargestIndex) : unpack_zstd_start(packed, kLargestIndex);
  if (index) {
    read_index(Bytes(*index), code);
  } else {
    ++code.unread_images;
  }
  return size;
}

}  // namespace

void read_offload_bundles(const Bytes& section, GpuCode& code) {
  uint64_t count = 0;
  for (uint64_t offset = 0; offset < section.size();) {
    const Bytes rest = section.from(offset);
    const std::string start = rest.start(kAlignment);
    const size_t at = std::min(start.find(kPlain), start.find(kCompressed));
    // Only padding lies between bundles, unless the last one's size is unknown.
    if (at == std::string::npos || at != start.find_first_not_of('\0')) {
      offset = (offset / kAlignment * kAlignment) + kAlignment;
      continue;
    }
    if (++count > kMostBundles) {
      throw BadContent("has more than the limit of 100,000 offload bundles");
    }
    const Bytes bundle = rest.from(at);
    const uint64_t size =
        start[at] == kPlain[0] ? read_index(bundle, code) : read_compressed(bundle, code);
    offset += at + std::max<uint64_t>(bundle.part(0, size).size(), kCompressed.size());
  }
}

}  // namespace torchwick
