#include "binary/zip.h"

#include <zlib.h>

namespace torchwick {
namespace {

constexpr uint64_t kGigabyte = 1024 * kMegabyte;
constexpr uint64_t kMostMembers = 1'000'000;
constexpr uint64_t kLargestMember = 16 * kGigabyte;
constexpr uint64_t kLargestTotal = 64 * kGigabyte;
constexpr uint64_t kMostExpansion = 100;  // for archives that give more than a gigabyte
constexpr uint32_t kSeeZip64 = 0xffffffff;

struct CentralDirectory {
  uint64_t count;
  uint64_t size;
  uint64_t offset;
};

CentralDirectory find_directory(const Bytes& archive) {
  constexpr uint64_t kEndSize = 22;
  constexpr uint64_t kLocatorSize = 20;
  const uint64_t tail = archive.size() - std::min(archive.size(), kEndSize + 0xffff);
  const std::string text = archive.from(tail).text();
  const size_t found =
      text.size() < kEndSize ? std::string::npos : text.rfind("PK\5\6", text.size() - kEndSize);
  if (found == std::string::npos) {
    throw_damaged("the list of members at its end is missing");
  }
  const uint64_t end = tail + found;
  if (end < kLocatorSize || archive.from(end - kLocatorSize).start(4) != "PK\6\7") {
    return {archive.at<uint16_t>(end + 10), archive.at<uint32_t>(end + 12),
            archive.at<uint32_t>(end + 16)};
  }
  const Bytes wide_end = archive.from(archive.at<uint64_t>(end - kLocatorSize + 8));
  if (wide_end.start(4) != "PK\6\6") {
    throw_damaged("its zip64 record is missing");
  }
  return wide_end.at<CentralDirectory>(32);
}

// The zip64 field holds, in order, those numbers that did not fit in 32 bits.
void widen(Bytes extras, std::initializer_list<uint64_t*> numbers) {
  while (extras.size() >= 4) {
    const auto [kind, size] = extras.at<std::array<uint16_t, 2>>(0);
    if (kind == 1) {
      Bytes field = extras.part(4, size);
      for (uint64_t* number : numbers) {
        if (*number == kSeeZip64) {
          *number = field.at<uint64_t>(0);
          field = field.from(8);
        }
      }
      return;
    }
    extras = extras.from(std::min(extras.size(), uint64_t{4} + size));
  }
}

[[noreturn]] void refuse(const std::string& amount, const std::string& limit) {
  throw BadContent(amount + ", and the limit is " + limit);
}

}  // namespace

std::vector<ZipMember> list_zip(const Bytes& archive) {
  constexpr uint64_t kEntrySize = 46;
  constexpr uint64_t kLocalSize = 30;
  const CentralDirectory directory = find_directory(archive);
  if (directory.count > kMostMembers) {
    refuse("has " + std::to_string(directory.count) + " members", "1,000,000");
  }
  std::vector<ZipMember> members;
  uint64_t total = 0;
  uint64_t total_packed = 0;
  for (Bytes rest(archive.part(directory.offset, directory.size).text()); rest.size() > 0;) {
    if (rest.start(4) != "PK\1\2" || members.size() == kMostMembers) {
      throw_damaged("its list of members is not valid");
    }
    const auto [flags, method] = rest.at<std::array<uint16_t, 2>>(8);
    const auto [name_size, extra_size, comment_size] = rest.at<std::array<uint16_t, 3>>(28);
    ZipMember& member = members.emplace_back();
    member.name = rest.part(kEntrySize, name_size).text();
    member.checksum = rest.at<uint32_t>(16);
    member.size = rest.at<uint32_t>(24);
    uint64_t packed_size = rest.at<uint32_t>(20);
    uint64_t offset = rest.at<uint32_t>(42);
    widen(rest.part(kEntrySize + name_size, extra_size), {&member.size, &packed_size, &offset});
    rest = rest.from(kEntrySize + name_size + extra_size + comment_size);

    if ((flags & 1) != 0 || (method != 0 && method != Z_DEFLATED)) {
      throw BadContent("holds " + member.name + " encrypted, or compressed other than by deflate");
    }
    if (member.size > kLargestMember) {
      refuse("holds " + member.name + " at " + format_size(member.size),
             format_size(kLargestMember));
    }
    const Bytes local(archive.part(offset, kLocalSize + name_size).text());
    if (local.start(4) != "PK\3\4" || local.at<uint16_t>(26) != name_size ||
        local.from(kLocalSize).text() != member.name) {
      throw_damaged(member.name + " is not where its list says");
    }
    member.packing = method == 0 ? Packing::kStored : Packing::kDeflate;
    member.packed = archive.part(offset + local.size() + local.at<uint16_t>(28), packed_size);
    total += member.size;
    total_packed += local.size() + packed_size;
    if (total_packed > archive.size()) {
      throw_damaged("its members overlap");
    }
  }
  // Without zip64, some writers let the count wrap.
  if (members.size() % 0x10000 != directory.count % 0x10000) {
    throw_damaged("its list of members is not whole");
  }
  if (const uint64_t limit = std::clamp(kMostExpansion * archive.size(), kGigabyte, kLargestTotal);
      total > limit) {
    refuse("would expand to " + format_size(total), format_size(limit) + " for its size");
  }
  return members;
}

std::optional<Bytes> extract(const ZipMember& member,
                             const std::function<bool(std::string_view start)>& wanted,
                             const FastInflate& fast) {
  constexpr uint64_t kStart = 64;
  constexpr uint64_t kSmallestForFast = 32 * 1024;
  std::string start;
  std::optional<Spool> spool;
  uint64_t size = 0;
  const auto consume = [&](std::string_view piece) {
    const bool is_undecided = size < std::min(kStart, member.size);
    size += piece.size();

    if (is_undecided) {
      piece = start += piece;
      if (size >= std::min(kStart, member.size) && wanted(piece.substr(0, kStart))) {
        spool.emplace(member.size);
      }
    }
    if (spool) {
      spool->append(piece);
    }
    return size <= member.size;
  };
  uLong checksum = 0;
  if (fast && member.packing == Packing::kDeflate && member.size >= kSmallestForFast) {
    checksum = fast(member.packed, consume);
  } else {
    unpack(member.packed, member.packing, [&](std::string_view piece) {
      checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
      return consume(piece);
    });
  }
  if (size != member.size || checksum != member.checksum) {
    throw_damaged("its size or checksum is wrong");
  }
  if (member.size == 0 && wanted("")) {
    return Bytes();
  }
  return spool ? std::optional(std::move(*spool).finish()) : std::nullopt;
}

}  // namespace torchwick
