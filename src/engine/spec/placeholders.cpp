#include "engine/spec/placeholders.h"

#include "binary/archive.h"
#include "support/error.h"
#include "support/fields.h"
#include "toolchain/flags.h"

namespace torchwick {
namespace {

constexpr const char* kIndexedSymbol = "torchwick_placeholder";
constexpr const char* kMissingSymbol = "only_torchwick_can_link_this_object";

std::string text_of(const FileCommand& command) {
  Fields fields = {{{"file", command.file},
                    {"compiler", command.compiler},
                    {"torch", command.torch_root},
                    {"device", command.is_device ? "yes" : ""},
                    {"cuda", command.uses_cuda ? "yes" : ""}}};
  for (const std::string& flag : command.flags) {
    fields.add("flag", flag);
  }
  return fields.text();
}

FileCommand command_in(std::string_view text) {
  const Fields fields = Fields::parse(text);
  return {.file = fields.get("file"),
          .flags = fields.all("flag"),
          .is_device = !fields.get("device").empty(),
          .compiler = fields.get("compiler"),
          .torch_root = fields.get("torch"),
          .uses_cuda = !fields.get("cuda").empty()};
}

// It reads little of a file that has none, which may be huge.
bool has_placeholder(const std::string& path) {
  const std::string start = is_file(path) ? read_part(path, 0, 512) : "";
  try {
    return start.starts_with("!<arch>\n/ ") ? has_item(archive_symbols(path), kIndexedSymbol)
                                            : contains(start, kPlaceholderMark);
  } catch (const Error&) {
    return false;  // the linker says what is wrong with it
  }
}

// The object or archive that a flag names, if it may be one.
std::string file_named_by(const std::string& flag, const Strings& flags,
                          const std::string& folder) {
  if (!flag.starts_with("-l")) {
    return ends_with_any(flag, {".o", ".a"}) && !flag.starts_with('-') ? path_from(folder, flag)
                                                                       : "";
  }
  for (const std::string& each : option_values(flags, {"-L"})) {
    const bool is_file_name = flag.starts_with("-l:");
    const std::string stem =
        path_from(folder, each) + (is_file_name ? "/" + flag.substr(3) : "/lib" + flag.substr(2));
    if (!is_file_name && is_file(stem + ".so")) {
      break;
    }
    if (std::string path = is_file_name ? stem : stem + ".a"; is_file(path)) {
      return path;
    }
  }
  return "";
}

std::vector<size_t> positions_of(std::string_view part, std::string_view text) {
  std::vector<size_t> positions;
  for (size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; at += part.size()) {
    positions.push_back(at);
  }
  return positions;
}

}  // namespace

std::string placeholder_source(const std::optional<FileCommand>& command) {
  std::string source = ".data\n";
  for (const char byte : std::string(kPlaceholderMark) + (command ? text_of(*command) : "")) {
    source += ".byte 0x" + hex_byte(static_cast<unsigned char>(byte)) + "\n";
  }
  const std::string indexed = kIndexedSymbol;
  const std::string missing = kMissingSymbol;
  return source + ".byte 0\n.balign 8\n.weak " + indexed + "\n.hidden " + indexed + "\n" + indexed +
         ":\n.hidden " + missing + "\n.quad " + missing +
         "\n.section .note.GNU-stack, \"\", %progbits\n";
}

std::vector<FileCommand> take_placeholders(Strings& ldflags, const std::string& folder) {
  std::vector<FileCommand> commands;
  Strings kept;
  Strings taken;
  bool takes_whole_archives = false;
  bool keeps_some = false;
  for (const std::string& flag : ldflags) {
    if (flag.starts_with('-') && contains(flag, "-whole-archive")) {
      takes_whole_archives = !contains(flag, "-no-whole-archive");
    }
    const std::string path = file_named_by(flag, ldflags, folder.empty() ? "/" : folder);
    if (path.empty() || !has_placeholder(path)) {
      kept.push_back(flag);
      continue;
    }
    const std::string content = read_file(path);
    const std::vector<size_t> marks = positions_of(kPlaceholderMark, content);
    // CMake names an archive twice if it and another use each other.
    for (const size_t at : has_item(taken, path) ? std::vector<size_t>() : marks) {
      if (FileCommand command = command_in(content.c_str() + at + kPlaceholderMark.size());
          !command.file.empty()) {
        command.is_optional = content.starts_with("!<arch>") && !takes_whole_archives;
        commands.push_back(std::move(command));
      }
    }
    taken.push_back(path);
    // An archive may have real objects too.
    if (positions_of("\177ELF", content).size() > marks.size()) {
      kept.push_back(flag);
      keeps_some = true;
    }
  }
  if (keeps_some) {
    kept.push_back(std::string("-Wl,--defsym=") + kMissingSymbol + "=0");
  }
  ldflags = std::move(kept);
  return commands;
}

}  // namespace torchwick
