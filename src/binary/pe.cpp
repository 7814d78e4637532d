#include "binary/pe.h"

#include "binary/fatbin.h"
#include "binary/offload_bundle.h"
#include "binary/scan.h"

namespace torchwick {
namespace {

constexpr uint64_t kHeaderPointer = 0x3c;
constexpr uint32_t kSignature = 0x4550;
constexpr uint16_t kWideMagic = 0x20b;
constexpr uint16_t kMostSections = 96;  // the Windows loader's limit

struct FileHeader {
  uint32_t signature;
  uint16_t machine;
  uint16_t section_count;
  std::array<uint32_t, 3> unused;
  uint16_t optional_size;
  uint16_t flags;
};

struct Section {
  std::array<char, 8> name;
  uint32_t size_in_memory;
  uint32_t address;
  uint32_t size_in_file;
  uint32_t offset;
  std::array<uint32_t, 4> unused;
};

struct ExportDirectory {
  std::array<uint32_t, 3> unused;
  uint32_t name;
  uint32_t first_ordinal;
  uint32_t function_count;
  uint32_t name_count;
  uint32_t functions;
  uint32_t names;
};

struct ImportEntry {
  uint32_t lookups;
  std::array<uint32_t, 2> unused;
  uint32_t name;
  uint32_t addresses;  // stands in for `lookups` where a linker left those out
};

struct DelayedEntry {
  uint32_t attributes;
  uint32_t name;
  uint32_t handle;
  uint32_t addresses;
  uint32_t lookups;
  std::array<uint32_t, 3> unused;
};

enum Directory : uint8_t { kExports = 0, kImports = 1, kDelayedImports = 13 };

class PeReader {
 public:
  explicit PeReader(const Bytes& file) : file_(file), budget_(file) {
    const Bytes headers = file.from(file.at<uint32_t>(kHeaderPointer));
    header_ = headers.at<FileHeader>(0);
    if (header_.section_count > kMostSections) {
      throw_damaged("its header is not valid");
    }
    optional_ = headers.part(sizeof(FileHeader), header_.optional_size);
    sections_ =
        headers.part(sizeof(FileHeader) + optional_.size(), header_.section_count * sizeof(Section))
            .table<Section>();
    uint64_t total = 0;
    for (const Section& section : sections_) {
      total += file.part(section.offset, section.size_in_file).size();
    }
    if (total > file.size()) {
      throw_damaged("its section table is not valid");
    }
  }

  Binary read(Depth depth) {
    constexpr uint16_t kIsLibrary = 0x2000;
    binary_.format = "pe";
    binary_.machine = header_.machine == 0x8664   ? "x86_64"
                      : header_.machine == 0xaa64 ? "aarch64"
                                                  : "PE machine " + std::to_string(header_.machine);
    binary_.is_program = (header_.flags & kIsLibrary) == 0;
    read_exports();
    read_imports<ImportEntry>(kImports, binary_.libraries);
    read_imports<DelayedEntry>(kDelayedImports, binary_.delayed_libraries);
    std::vector<Bytes> data;
    for (const Section& section : sections_) {
      const std::string_view name = up_to_zero({section.name.data(), section.name.size()});
      const Bytes content =
          file_.part(section.offset, std::min(section.size_in_file, section.size_in_memory));
      if (name == ".twick" && content.size() < kMegabyte) {
        binary_.record = BuildRecord::parse(find_record(content.text()));
      } else if (name == ".data") {
        data.push_back(content);
      } else if (depth == Depth::kLinks) {
        continue;
      } else if (name == ".nv_fatb") {
        read_fatbins(content, binary_.gpu);
      } else if (name == ".hip_fat") {
        read_offload_bundles(content, binary_.gpu);
      } else if (name == ".rdata") {
        binary_.pybind11 = find_pybind11_key(content);
      }
    }
    binary_.record.calls = binary_.record.is_lean ? find_calls(data) : Strings();
    return std::move(binary_);
  }

 private:
  uint32_t address_of(Directory directory) const {
    constexpr uint64_t kCount = 108;
    return directory < optional_.at<uint32_t>(kCount)
               ? optional_.at<uint32_t>(kCount + 4 + (uint64_t{8} * directory))
               : 0;
  }

  // From an address in memory to the end of its section.
  Bytes at_address(uint64_t address) const {
    for (const Section& section : sections_) {
      if (address >= section.address && address - section.address < section.size_in_file) {
        return file_.part(section.offset, section.size_in_file).from(address - section.address);
      }
    }
    throw_damaged("an address lies outside its sections");
  }

  std::string name_at(uint64_t address) {
    constexpr uint64_t kUsual = 256;
    const Bytes rest = at_address(address);
    std::string text = rest.start(kUsual);
    if (up_to_zero(text).size() == kUsual) {
      text = rest.start(32 * kUsual);
    }
    return budget_.take(up_to_zero(text));
  }

  void read_exports() {
    if (address_of(kExports) == 0) {
      return;
    }
    const auto directory = at_address(address_of(kExports)).at<ExportDirectory>(0);
    if (directory.name_count > 0) {
      const Bytes names = at_address(directory.names).part(0, uint64_t{4} * directory.name_count);
      for (const uint32_t address : names.table<uint32_t>()) {
        binary_.exports.push_back(name_at(address));
      }
    }
    std::ranges::sort(binary_.exports);
  }

  template <class Entry>
  void read_imports(Directory directory, Strings& libraries) {
    if (address_of(directory) == 0) {
      return;
    }
    for (Bytes rest = at_address(address_of(directory));; rest = rest.from(sizeof(Entry))) {
      const auto entry = rest.at<Entry>(0);
      if (entry.name == 0) {
        return;
      }
      libraries.push_back(lower_case(name_at(entry.name)));
      const Bytes lookups = at_address(entry.lookups != 0 ? entry.lookups : entry.addresses);
      for (uint64_t offset = 0;; offset += 8) {
        const auto lookup = lookups.at<uint64_t>(offset);
        if (lookup == 0) {
          break;
        }
        const bool is_number = (lookup >> 63) != 0;
        binary_.imports.push_back(
            {is_number ? "#" + std::to_string(lookup & 0xffff) : name_at(lookup + 2),
             budget_.take(libraries.back()), "", false, directory == kDelayedImports});
      }
    }
  }

  Bytes file_;
  NameBudget budget_;
  FileHeader header_ = {};
  Bytes optional_;
  std::vector<Section> sections_;
  Binary binary_;
};

}  // namespace

bool is_pe64(const Bytes& file) {
  if (file.size() < kHeaderPointer + 4 || file.start(2) != "MZ") {
    return false;
  }
  const uint64_t header = file.at<uint32_t>(kHeaderPointer);
  return header + sizeof(FileHeader) + 2 <= file.size() &&
         file.at<uint32_t>(header) == kSignature &&
         file.at<uint16_t>(header + sizeof(FileHeader)) == kWideMagic;
}

Binary parse_pe(const Bytes& file, Depth depth) { return PeReader(file).read(depth); }

}  // namespace torchwick
