#include "binary/archive.h"

#include "support/error.h"
#include "support/files.h"

namespace torchwick {

// The index is the first member, named "/": a big-endian count, that many offsets, then the names.
Strings archive_symbols(const std::string& path) {
  constexpr size_t kIndexStart = 68;
  constexpr size_t kSizeField = 56;
  const std::string header = read_part(path, 0, kIndexStart + 4);
  if (header.size() == kIndexStart + 4 && header.starts_with("!<arch>\n/ ")) {
    const auto size =
        static_cast<uint64_t>(leading_number(header.substr(kSizeField, 10)).value_or(0));
    uint64_t count = 0;
    for (const char byte : header.substr(kIndexStart)) {
      count = (count << 8) | static_cast<unsigned char>(byte);
    }
    const uint64_t names = 4 * (count + 1);
    if (names <= size && size <= status_of(path).value_or(FileStatus()).size) {
      return split(read_part(path, kIndexStart + names, size - names), {"\0", 1});
    }
  }
  throw Error(path +
              " is not a static library with an index; reinstall the package that it came from");
}

}  // namespace torchwick
