#include "engine/cache/library_digest.h"

#include "binary/elf_format.h"
#include "support/bytes.h"
#include "support/hash.h"

namespace torchwick {

std::string library_digest(const std::string& path) try {
  const Bytes file = Bytes::of_file(path);
  const auto header = file.at<elf::Header>(0);
  if (file.size() <= kMegabyte || file.start(6) != "\177ELF\2\1" ||
      header.type != elf::kSharedObject || header.section_size != sizeof(elf::Section)) {
    return "";
  }
  const auto all = file.part(header.sections_offset, header.section_count * sizeof(elf::Section))
                       .table<elf::Section>();
  Hasher hasher;
  bool has_any = false;
  const auto add = [&](const elf::Section& section) {
    hasher.add(quick_digest(file.part(section.offset, section.size).text()));
    has_any = true;
  };
  for (const elf::Section& section : all) {
    if (section.type == elf::kDynamicSymbols && section.link < all.size()) {
      add(section);
      add(all[section.link]);
    } else if (section.type == elf::kDynamic || section.type == elf::kNotes ||
               (section.type >= elf::kDefinedVersions && section.type <= elf::kSymbolVersions)) {
      add(section);
    }
  }
  return has_any ? hasher.finish() : "";
} catch (const UsageError&) {
  return "";
}

}  // namespace torchwick
