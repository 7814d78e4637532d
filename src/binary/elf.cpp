#include "binary/elf.h"

#include <elf.h>

#include "binary/fatbin.h"
#include "binary/offload_bundle.h"
#include "binary/scan.h"

namespace torchwick {
namespace {

constexpr std::string_view kMagic = "\177ELF\2\1";
constexpr uint16_t kVersionIndex = 0x7fff;  // the other bit hides a version

std::string find_record(std::string_view notes) {
  const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    Elf64_Nhdr note;
    std::memcpy(&note, notes.data(), sizeof(note));
    const uint64_t text = sizeof(note) + padded(note.n_namesz);
    if (note.n_type == 1 && up_to_zero(notes.substr(sizeof(note), 10)) == "torchwick") {
      return std::string(up_to_zero(notes, text));
    }
    notes.remove_prefix(std::min<uint64_t>(text + padded(note.n_descsz), notes.size()));
  }
  return "";
}

class ElfReader {
 public:
  explicit ElfReader(const Bytes& file)
      : file_(file), header_(file.at<Elf64_Ehdr>(0)), budget_(file) {
    if (header_.e_shnum == 0) {
      throw BadContent("has no section table, so its symbols and GPU code cannot be found");
    }
    if (header_.e_shentsize != sizeof(Elf64_Shdr) || header_.e_shstrndx >= header_.e_shnum) {
      throw_damaged("its header is not valid");
    }
    sections_ =
        file.part(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr)).table<Elf64_Shdr>();
    uint64_t total = 0;
    for (const Elf64_Shdr& section : sections_) {
      total += content(section).size();
    }
    if (total > file.size() || sections_[header_.e_shstrndx].sh_type != SHT_STRTAB) {
      throw_damaged("its section table is not valid");
    }
  }

  Binary read(Depth depth) {
    binary_.format = "elf";
    binary_.machine = header_.e_machine == EM_X86_64    ? "x86_64"
                      : header_.e_machine == EM_AARCH64 ? "aarch64"
                      : header_.e_machine == EM_PPC64
                          ? "ppc64le"
                          : "ELF machine " + std::to_string(header_.e_machine);
    binary_.is_program = header_.e_type == ET_EXEC;
    if (const Elf64_Shdr* dynamic = of_type(SHT_DYNAMIC)) {
      if (dynamic->sh_link >= sections_.size() || of_type(SHT_DYNSYM) == nullptr) {
        throw_damaged("its dynamic section has no names or no symbols");
      }
      names_ = content(sections_[dynamic->sh_link]).text();
      read_dynamic(content(*dynamic));
      read_versions();
      read_symbols();
    } else if (!binary_.is_program) {
      throw_damaged("it has no dynamic section, as in a file of debugging information");
    }
    const std::string section_names = content(sections_[header_.e_shstrndx]).text();
    for (const Elf64_Shdr& section : sections_) {
      const std::string_view name =
          up_to_zero(std::string_view(section_names).substr(0, uint64_t{section.sh_name} + 32),
                     section.sh_name);
      if (section.sh_type == SHT_NOTE && binary_.record.empty() && section.sh_size < kMegabyte) {
        binary_.record = find_record(content(section).text());
      } else if (depth == Depth::kLinks) {
        continue;
      } else if (name == ".nv_fatbin") {
        read_fatbins(content(section), binary_.gpu);
      } else if (name == ".hip_fatbin" && section.sh_type == SHT_NOBITS) {
        ++binary_.gpu.unread_images;  // moved to a file of its own
      } else if (name == ".hip_fatbin") {
        read_offload_bundles(content(section), binary_.gpu);
      } else if (name == ".rodata" && uses_python()) {
        binary_.pybind11 = find_pybind11_key(content(section));
      }
    }
    return std::move(binary_);
  }

 private:
  Bytes content(const Elf64_Shdr& section) const {
    return section.sh_type == SHT_NOBITS ? file_.part(0, 0)
                                         : file_.part(section.sh_offset, section.sh_size);
  }

  const Elf64_Shdr* of_type(uint32_t type) const {
    const auto found = std::ranges::find(sections_, type, &Elf64_Shdr::sh_type);
    return found != sections_.end() ? &*found : nullptr;
  }

  std::string name_at(uint64_t offset) {
    if (offset >= names_.size()) {
      throw_damaged("a name lies outside its table");
    }
    return budget_.take(up_to_zero(names_, offset));
  }

  bool uses_python() const {
    return std::ranges::any_of(binary_.imports,
                               [](const Import& each) { return each.name.starts_with("Py"); });
  }

  void read_dynamic(const Bytes& section) {
    for (const Elf64_Dyn& entry : section.table<Elf64_Dyn>()) {
      const uint64_t value = entry.d_un.d_val;
      switch (entry.d_tag) {
        case DT_NULL:
          return;
        case DT_NEEDED:
          binary_.libraries.push_back(name_at(value));
          break;
        case DT_SONAME:
          binary_.soname = name_at(value);
          break;
        case DT_RPATH:
          binary_.rpath = split(name_at(value), ":");
          break;
        case DT_RUNPATH:
          binary_.runpath = split(name_at(value), ":");
          break;
        case DT_FLAGS_1:
          binary_.is_program |= (value & DF_1_PIE) != 0;
          break;
        default:
          break;
      }
    }
  }

  // Both tables are chains, in which each entry says how far on the next is.
  void read_versions() {
    if (const Elf64_Shdr* section = of_type(SHT_GNU_verneed)) {
      Bytes rest(content(*section).text());
      for (uint32_t library = 0; library < section->sh_info; ++library) {
        const auto need = rest.at<Elf64_Verneed>(0);
        Bytes items = rest.from(need.vn_aux);
        for (int item = 0; item < need.vn_cnt; ++item) {
          const auto version = items.at<Elf64_Vernaux>(0);
          const VersionNeed named = {name_at(need.vn_file), name_at(version.vna_name)};
          versions_[version.vna_other & kVersionIndex] = named;
          if ((version.vna_flags & VER_FLG_WEAK) == 0) {
            binary_.needed_versions.push_back(named);
          }
          items = items.from(version.vna_next);
        }
        if (need.vn_next == 0) {
          break;
        }
        rest = rest.from(need.vn_next);
      }
    }
    if (const Elf64_Shdr* section = of_type(SHT_GNU_verdef)) {
      for (Bytes rest(content(*section).text()); rest.size() > 0;) {
        const auto definition = rest.at<Elf64_Verdef>(0);
        binary_.defined_versions.push_back(
            name_at(rest.at<Elf64_Verdaux>(definition.vd_aux).vda_name));
        rest = rest.from(definition.vd_next != 0 ? definition.vd_next : rest.size());
      }
    }
  }

  void read_symbols() {
    const auto symbols = content(*of_type(SHT_DYNSYM)).table<Elf64_Sym>();
    const Elf64_Shdr* index_section = of_type(SHT_GNU_versym);
    const auto indexes = index_section != nullptr ? content(*index_section).table<uint16_t>()
                                                  : std::vector<uint16_t>();
    for (size_t i = 1; i < symbols.size(); ++i) {
      const int binding = ELF64_ST_BIND(symbols[i].st_info);
      if (binding == STB_LOCAL) {
        continue;
      }
      std::string name = name_at(symbols[i].st_name);
      if (symbols[i].st_shndx != SHN_UNDEF) {
        binary_.exports.push_back(std::move(name));
        continue;
      }
      Import import = {std::move(name), "", "", binding == STB_WEAK, false};
      if (const auto found = versions_.find(i < indexes.size() ? indexes[i] & kVersionIndex : 0);
          found != versions_.end()) {
        import.library = budget_.take(found->second.library);
        import.version = budget_.take(found->second.version);
      }
      binary_.imports.push_back(std::move(import));
    }
    std::ranges::sort(binary_.exports);
  }

  Bytes file_;
  Elf64_Ehdr header_;
  NameBudget budget_;
  std::vector<Elf64_Shdr> sections_;
  std::string names_;
  std::map<int, VersionNeed> versions_;
  Binary binary_;
};

}  // namespace

bool is_linked_elf(std::string_view start) {
  constexpr uint16_t kCuda = 190;
  constexpr uint16_t kIntelGpu = 205;
  constexpr uint16_t kAmdGpu = 224;
  if (!start.starts_with(kMagic) || start.size() < 20) {
    return false;
  }
  const auto [type, machine] =
      Bytes(std::string(start.substr(16, 4))).at<std::array<uint16_t, 2>>(0);
  return (type == ET_DYN || type == ET_EXEC) && machine != kCuda && machine != kIntelGpu &&
         machine != kAmdGpu;
}

Binary parse_elf(const Bytes& file, Depth depth) { return ElfReader(file).read(depth); }

ElfFacts read_elf(const std::string& path) {
  const Binary binary = reading(path, [&] {
    const Bytes file = Bytes::of_file(path);
    if (file.start(kMagic.size()) != kMagic) {
      throw BadContent("is not a 64-bit Linux binary");
    }
    return parse_elf(file, Depth::kLinks);
  });
  ElfFacts facts = {binary.record, {}};
  for (const std::string& name : binary.exports) {
    if (name.starts_with("PyInit_")) {
      facts.modules.emplace_back(line_after(name, "PyInit_"));
    }
  }
  return facts;
}

}  // namespace torchwick
