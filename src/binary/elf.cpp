#include "binary/elf.h"

#include <elf.h>

#include <cstring>

#include "support/error.h"
#include "support/files.h"

namespace torchwick {
namespace {

class ElfFile {
 public:
  explicit ElfFile(const std::string& path)
      : path_(path), size_(status_of(path).value_or(FileStatus()).size) {}

  std::string bytes(uint64_t offset, uint64_t count) const {
    if (offset > size_ || count > size_ - offset) {
      throw UsageError(path_ + " is cut short or damaged; copy or build it again");
    }
    return read_part(path_, offset, count);
  }

  template <class T>
  std::vector<T> table(uint64_t offset, uint64_t count) const {
    std::string raw = bytes(offset, count * sizeof(T));
    std::vector<T> items(count);
    std::ranges::copy(raw, reinterpret_cast<char*>(items.data()));
    return items;
  }

 private:
  std::string path_;
  uint64_t size_;
};

std::string_view up_to_zero(std::string_view text, uint64_t offset) {
  text.remove_prefix(std::min<uint64_t>(offset, text.size()));
  return text.substr(0, text.find('\0'));
}

std::string find_record(std::string_view notes) {
  const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    Elf64_Nhdr note;
    std::memcpy(&note, notes.data(), sizeof(note));
    const uint64_t text = sizeof(note) + padded(note.n_namesz);
    if (note.n_type == 1 && up_to_zero(notes, sizeof(note)) == "torchwick") {
      return std::string(up_to_zero(notes, text));
    }
    notes.remove_prefix(std::min<uint64_t>(text + padded(note.n_descsz), notes.size()));
  }
  return "";
}

}  // namespace

ElfFacts read_elf(const std::string& path) {
  if (read_part(path, 0, 6) != "\177ELF\2\1") {
    throw UsageError(path + " is not a 64-bit Linux binary");
  }
  const ElfFile file(path);
  const Elf64_Ehdr header = file.table<Elf64_Ehdr>(0, 1)[0];
  const auto sections = file.table<Elf64_Shdr>(header.e_shoff, header.e_shnum);
  ElfFacts facts;
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type == SHT_NOTE && facts.record.empty()) {
      facts.record = find_record(file.bytes(section.sh_offset, section.sh_size));
    } else if (section.sh_type == SHT_DYNSYM && section.sh_link < sections.size()) {
      const std::string names =
          file.bytes(sections[section.sh_link].sh_offset, sections[section.sh_link].sh_size);
      for (const Elf64_Sym& symbol :
           file.table<Elf64_Sym>(section.sh_offset, section.sh_size / sizeof(Elf64_Sym))) {
        const std::string_view name = up_to_zero(names, symbol.st_name);
        if (symbol.st_shndx != SHN_UNDEF && name.starts_with("PyInit_")) {
          facts.modules.emplace_back(line_after(name, "PyInit_"));
        }
      }
    }
  }
  return facts;
}

}  // namespace torchwick
