#include "binary/scan.h"

#include <set>

#include "binary/elf_format.h"

namespace torchwick {

std::string_view up_to_zero(std::string_view text, uint64_t offset) {
  text.remove_prefix(std::min<uint64_t>(offset, text.size()));
  return text.substr(0, text.find('\0'));
}

namespace {

// Constants are full of the first character, at each of which `find` starts again.
size_t find_quickly(std::string_view text, std::string_view part) {
#ifdef _WIN32
  return text.find(part);
#else
  const void* found = memmem(text.data(), text.size(), part.data(), part.size());
  return found != nullptr ? static_cast<size_t>(static_cast<const char*>(found) - text.data())
                          : std::string_view::npos;
#endif
}

void add_calls(const Bytes& data, std::set<std::string>& names) {
  constexpr std::string_view kMark = "torchwick calls ";
  constexpr uint64_t kStep = kMegabyte / 4;
  constexpr uint64_t kLongestName = 200;
  for (uint64_t offset = 0; offset < data.size(); offset += kStep) {
    const std::string text = data.from(offset).start(kStep + kMark.size() + kLongestName);
    std::string_view rest = text;
    for (size_t found = 0; (found = find_quickly(rest, kMark)) != std::string_view::npos;) {
      rest.remove_prefix(found + kMark.size());
      const std::string_view name = rest.substr(0, kLongestName);
      const size_t end = name.find_first_not_of(
          "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.");
      if (end != 0 && end != std::string_view::npos && name[end] == '\0') {
        names.emplace(name.substr(0, end));
      }
    }
  }
}

}  // namespace

std::string find_record(std::string_view notes) {
  const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
  while (notes.size() >= sizeof(elf::Note)) {
    elf::Note note;
    std::memcpy(&note, notes.data(), sizeof(note));
    const uint64_t text = sizeof(note) + padded(note.name_size);
    if (note.type == 1 && up_to_zero(notes.substr(sizeof(note), 10)) == "torchwick") {
      return std::string(up_to_zero(notes, text));
    }
    notes.remove_prefix(std::min<uint64_t>(text + padded(note.text_size), notes.size()));
  }
  return "";
}

Strings find_calls(const std::vector<Bytes>& sections) {
  std::set<std::string> names;
  for (const Bytes& section : sections) {
    add_calls(section, names);
  }
  return {names.begin(), names.end()};
}

std::string find_pybind11_key(const Bytes& constants) {
  constexpr std::string_view kStart = "__pybind11_internals_v";
  constexpr uint64_t kStep = kMegabyte / 4;
  constexpr uint64_t kLongestKey = 200;
  for (uint64_t offset = 0; offset < constants.size(); offset += kStep) {
    const std::string text = constants.from(offset).start(kStep + kStart.size());
    // Without a number it is what a program such as this one searches for.
    std::string_view rest = text;
    for (size_t found = 0; (found = find_quickly(rest, kStart)) != std::string_view::npos;) {
      rest.remove_prefix(found + kStart.size());
      if (!rest.empty() && is_digit(rest[0])) {
        offset += text.size() - rest.size() - kStart.size();
        return std::string(up_to_zero(constants.from(offset).start(kLongestKey)));
      }
    }
  }
  return "";
}

}  // namespace torchwick
