#include "engine/kernels/held_source.h"

#include <cstring>
#include <set>

#include "support/compression.h"
#include "support/error.h"
#include "support/fields.h"
#include "support/hash.h"

namespace torchwick {
namespace {

constexpr size_t kNameSize = 32;
constexpr size_t kHeadSize = 1 + kNameSize + sizeof(uint32_t);
constexpr size_t kSmallestPiece = 48 << 10;
constexpr size_t kLargestContent = size_t{1} << 30;

std::string record_of(char letter, const std::string& name, std::string_view content) {
  const std::string packed = to_gzip(content);
  const auto size = static_cast<uint32_t>(packed.size());
  return letter + name + std::string(reinterpret_cast<const char*>(&size), sizeof(size)) + packed;
}

// Whether to cut before a line depends on that line alone, so two texts that have differed are soon
// cut alike again.
size_t end_of_piece(std::string_view text) {
  for (size_t at = kSmallestPiece; (at = text.find("\n# ", at)) != std::string_view::npos;) {
    uint32_t hash = 0;
    for (++at; const char c : text.substr(at, text.find('\n', at) - at)) {
      hash = (hash + static_cast<uint8_t>(c)) * 2654435761U;
    }
    if (hash >> 25 == 0) {
      return at;
    }
  }
  return text.size();
}

std::string text_of_file(const HeldFile& file) {
  Fields fields = {
      {{"name", file.name}, {"module", file.module_id}, {"toolkit", file.toolkit.text()}}};
  for (const auto& [symbol, mark] : file.kernels) {
    fields.add("kernel", join({symbol, std::to_string(mark.instance), mark.name}, " "));
  }
  for (const HeldFile::Target& target : file.targets) {
    fields.add("target", target.name);
    fields.add(target.name + ".cicc", join(target.cicc_flags, "\n"));
    fields.add(target.name + ".ptxas", join(target.ptxas_flags, "\n"));
    fields.add(target.name + ".pieces", join(target.pieces, " "));
    fields.add(target.name + ".key", target.key);
    fields.add(target.name + ".kernel_keys", join(target.kernel_keys, " "));
  }
  return fields.text();
}

[[noreturn]] void throw_damaged_source() {
  throw BadContent("holds the source of its kernels, but that is damaged; install it again");
}

}  // namespace

Strings PackedPieces::add(std::string_view text) {
  Strings names;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, end_of_piece(text));
    text.remove_prefix(piece.size());
    const std::string& name = names.emplace_back(digest(piece));
    std::unique_lock lock(mutex_);
    if (!records_.contains(name)) {
      lock.unlock();
      std::string record = record_of('T', name, piece);
      lock.lock();
      records_.emplace(name, std::move(record));
    }
  }
  return names;
}

const std::string& PackedPieces::record(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  return records_.at(name);
}

std::string write_records(const HeldFile& file, const PackedPieces& packed,
                          const std::string& folder) {
  const std::string path = folder + "/held";
  const std::string text = text_of_file(file);
  std::string records = record_of('F', digest(text), text);
  const auto take_in = [&](size_t start) {
    return ".incbin " + c_literal(path) + ", " + std::to_string(start) + ", " +
           std::to_string(records.size() - start) + "\n";
  };
  const std::string section = std::string(".section ") + kHeldSection;
  std::string assembly = section + ", \"a\", %progbits\n__torchwick_held_file:\n" + take_in(0);
  std::set<std::string> pieces;
  for (const HeldFile::Target& target : file.targets) {
    pieces.insert(target.pieces.begin(), target.pieces.end());
  }
  for (const std::string& name : pieces) {
    const std::string symbol = "__torchwick_text_" + name;
    const size_t start = records.size();
    records += packed.record(name);
    // A linker that drops unused sections keeps what the file's record refers to.
    assembly += section + ", \"a\", %progbits\n.reloc __torchwick_held_file, BFD_RELOC_NONE, " +
                symbol + "\n";
    assembly += section + ", \"aG\", %progbits, " + symbol + ", comdat\n.weak " + symbol +
                "\n.hidden " + symbol + "\n" + symbol + ":\n" + take_in(start);
  }
  write_file(path, records);
  return assembly;
}

std::string name_of_record(const char* record) { return {record + 1, kNameSize}; }

HeldSource::HeldSource(std::string_view section) {
  while (!section.empty()) {
    uint32_t size = 0;
    if (section.size() >= kHeadSize) {
      std::memcpy(&size, section.data() + 1 + kNameSize, sizeof(size));
    }
    if (size == 0 || size > section.size() - kHeadSize) {
      throw_damaged_source();
    }
    const std::string name(section.substr(1, kNameSize));
    if (records_.emplace(name, section.substr(kHeadSize, size)).second && section[0] == 'F') {
      file_ids_.push_back(name);
    }
    section.remove_prefix(kHeadSize + size);
  }
}

std::string HeldSource::content(const std::string& name) const {
  const auto found = records_.find(name);
  std::optional<std::string> text =
      found != records_.end() ? from_gzip(found->second, kLargestContent) : std::nullopt;
  if (!text) {
    throw_damaged_source();
  }
  return *std::move(text);
}

HeldFile HeldSource::file(const std::string& id) const {
  const Fields fields = Fields::parse(content(id));
  HeldFile file = {
      fields.get("name"), fields.get("module"), Version::parse(fields.get("toolkit")), {}, {}, id};
  for (const std::string& line : fields.all("kernel")) {
    Strings words = split(line, " ");
    words.resize(3);
    file.kernels.push_back({words[0], {words[2], std::strtoull(words[1].c_str(), nullptr, 10)}});
  }
  for (const std::string& name : fields.all("target")) {
    file.targets.push_back({name, split(fields.get(name + ".cicc"), "\n"),
                            split(fields.get(name + ".ptxas"), "\n"),
                            split(fields.get(name + ".pieces"), " "), fields.get(name + ".key"),
                            split(fields.get(name + ".kernel_keys"), " ")});
    if (file.targets.back().kernel_keys.size() != file.kernels.size()) {
      throw_damaged_source();
    }
  }
  return file;
}

std::string HeldSource::text_of(const HeldFile::Target& target) const {
  return join(mapped(target.pieces, [&](const std::string& name) { return content(name); }), "");
}

}  // namespace torchwick
