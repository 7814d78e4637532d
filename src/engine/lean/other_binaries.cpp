#include "engine/lean/other_binaries.h"

#include "binary/elf.h"
#include "engine/lean/obstacles.h"
#include "engine/scan/tokens.h"
#include "support/demangle.h"
#include "support/hash.h"
#include "toolchain/link_flags.h"

namespace torchwick {
namespace {

// A name as it stands in a symbol.
std::string mangled(const std::string& name) { return std::to_string(name.size()) + name; }

bool is_plain_name(std::string_view name) {
  return !name.empty() &&
         std::ranges::all_of(name, [](char c) { return is_name_character(c) && c > 0; });
}

// The libraries of the compilers and the GPU kits know nothing of torch, and some are huge.
bool is_users_library(const std::string& path) {
  const std::string name = base_name(path);
  return (contains(name, ".so") || ends_with_any(name, {".a", ".o", ".lo"})) &&
         !starts_with_any(name, {"libc.",       "libc_",       "libm.",    "libm-",    "libmvec",
                                 "libstdc++",   "libc++",      "libgcc",   "libgomp",  "libpthread",
                                 "libdl.",      "librt.",      "ld-linux", "crt",      "Scrt",
                                 "libcuda",     "libcublas",   "libcudnn", "libcufft", "libcurand",
                                 "libcusolver", "libcusparse", "libnccl",  "libnvrtc", "libamdhip",
                                 "libsycl"}) &&
         !is_library_of_torch_or_python(path) && is_file(path);
}

bool is_elf_file(const std::string& path) { return is_linked_elf(read_part(path, 0, 64)); }

Binary links_of(const std::string& path) { return parse_elf(Bytes::of_file(path), Depth::kLinks); }

// Nothing for any other file, such as an archive or one of the compiler's libraries.
std::optional<Binary> users_shared_library(const std::string& path) {
  return is_users_library(path) && is_elf_file(path) ? std::optional(links_of(path)) : std::nullopt;
}

std::set<std::string> symbols_of(const Binary& binary) {
  const Strings symbols = concat({binary.exports, mapped(binary.imports, &Import::name)});
  return {symbols.begin(), symbols.end()};
}

bool has_real_torch_type(std::string_view symbol) {
  return symbol.starts_with("_Z") && !contains(symbol, "torchwick") &&
         contains_any(symbol, {"N2at", "N3c10", "NK2at", "NK3c10", "N5torch", "N8pybind11"});
}

// The place of a declaration that the symbol names and that holds one of torch's types.
std::string place_in_interface(const std::string& symbol, const Names& names) {
  if (starts_with_any(symbol, {"_ZNS", "_ZNKS", "_ZS", "_ZT", "_ZN9__gnu_cxx"})) {
    return "";
  }
  const std::string readable = demangle(symbol);
  for (const Token& token : tokenize(readable)) {
    if (const auto found = names.torch_interface.find(token.text);
        found != names.torch_interface.end() && token.text != "operator") {
      return found->second + ": " + found->first;
    }
  }
  return "";
}

}  // namespace

bool has_version_script(const Spec& spec) {
  return std::ranges::any_of(
      spec.ldflags, [](const std::string& flag) { return contains(flag, "-version-script"); });
}

Obstacles obstacles_beside_others(const Names& names, const Spec& spec) {
  Obstacles found;
  for (const SharedStatic& each : names.shared_statics) {
    if (each.holds_torch_type &&
        (each.is_meant_to_be_shared || has_version_script(spec) || !is_plain_name(each.owner))) {
      found.push_back({each.place, "other extensions can share a static variable of " + each.owner +
                                       ", which holds one of torch's types"});
    }
  }
  // Then whatever links it is lean too, or is refused.
  if (spec.headers == Headers::kLean || spec.is_python_module) {
    return found;
  }
  const bool is_called_by_torch = std::ranges::any_of(names.uses, [](const auto& entry) {
    return contains_any(entry.first, {"PYBIND11_MODULE", "TORCH_LIBRARY", "RegisterOperators",
                                      "PyInit_", "PyMODINIT"});
  });
  for (const auto& [name, place] : names.torch_interface) {
    if (!is_called_by_torch && names.defined_functions.contains(name) &&
        !names.used_in_code.contains(name) && !names.inline_functions.contains(name)) {
      found.push_back(
          {place,
           name + " is there for other binaries to call, and takes or gives one of torch's types"});
    }
  }
  return found;
}

std::string lean_exports(const Names& names) {
  std::string exported;
  for (const std::string& root : names.exported_roots) {
    for (const char* start : {" _Z", " _ZN", " _ZNK"}) {
      exported += is_plain_name(root) ? start + mangled(root) + "*;" : "";
    }
  }
  std::string hidden = " _Z*torchwick*; _Z*8pybind11*;";
  for (const SharedStatic& each : names.shared_statics) {
    hidden += each.holds_torch_type && !each.is_meant_to_be_shared && is_plain_name(each.owner)
                  ? " _Z*" + mangled(each.owner) + "*;"
                  : "";
  }
  return "{" + (exported.empty() ? "" : " global:" + exported) + " local:" + hidden + " };\n";
}

std::string list_statics(const Names& names, const Spec& spec) {
  std::set<std::string> lines;
  for (const SharedStatic& each : names.shared_statics) {
    // What a function remembers about a kernel holds only for its own binary's copy of the kernel.
    const std::string& own = each.definition.digest;
    if (const std::string path = join(mapped(each.path, mangled), ""); is_plain_name(path)) {
      lines.insert(path + " " + (each.definition.reaches_kernel ? digest(own + spec.name) : own) +
                   "/" + std::to_string(each.surroundings) + "\n");
    }
  }
  return join({lines.begin(), lines.end()}, "");
}

void check_lean_link(const std::string& binary, const Strings& files, const Names& names) {
  for (const std::string& path : is_elf_file(binary) ? files : Strings()) {
    const std::optional<Binary> library = users_shared_library(path);
    if (!is_users_library(path) || (library && library->record.is_lean)) {
      continue;
    }
    // An object or an archive has its symbols between NULs, among much that does no harm.
    const Strings words =
        library ? Strings() : filtered(split(read_file(path), {"\0", 1}), is_plain_name);
    const std::set symbols = library ? symbols_of(*library) : std::set(words.begin(), words.end());
    if (std::ranges::any_of(symbols, has_real_torch_type)) {
      throw NotLean{"it links " + path + ", which was built with them"};
    }
    const std::set<std::string> used = library ? symbols_of(links_of(binary)) : symbols;
    for (const std::string& symbol : used) {
      if (const std::string place =
              symbols.contains(symbol) ? place_in_interface(symbol, names) : "";
          !place.empty()) {
        throw NotLean{place + " holds one of torch's types, and is shared with " + path};
      }
    }
  }
}

void check_linked_lean_libraries(const std::string& binary, const Strings& files, const Spec& spec,
                                 const Toolchain& tools, const Environment& environment) {
  for (const std::string& path : is_elf_file(binary) ? files : Strings()) {
    const std::optional<Binary> library = users_shared_library(path);
    if (!library || !library->record.is_lean) {
      continue;
    }
    std::set<std::string> offered;
    for (const std::string& symbol : library->exports) {
      offered.insert(replace_all(demangle(symbol), "torchwick_v1::", ""));
    }
    Names own;
    for (const ScannedSource& each :
         scan_sources(spec, tools, Catalogue(tools.lean_folder(), spec.gpu), environment)) {
      own.add(each.names);
    }
    for (const Import& import : links_of(binary).imports) {
      const std::string readable = demangle(import.name);
      if (offered.contains(readable) &&
          (has_real_torch_type(import.name) || !place_in_interface(import.name, own).empty())) {
        throw Error("this build needs torch's own headers, and calls " + readable + " in " + path +
                    ", where torch's types have their lean layouts; build that library with "
                    "headers=\"full\"");
      }
    }
  }
}

}  // namespace torchwick
