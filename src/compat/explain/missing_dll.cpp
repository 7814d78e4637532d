#include "compat/explain/missing_dll.h"

#include <deque>
#include <map>

#include "binary/package.h"
#include "compat/explain/missing_library.h"
#include "compat/rules/libraries.h"
#include "compat/rules/symbols.h"
#include "support/files.h"
#include "support/paths.h"

namespace torchwick {
namespace {

// Python searches the DLL's own folder, its own, the system's, and those that were added, as torch
// adds these. It does not search the PATH.
Strings dll_folders(const Binary& binary, const Here& here, const Environment& environment) {
  const std::string python = parent_of(here.executable);
  Strings folders = {parent_of(binary.file), python, path_from(python, "Library/bin"),
                     path_from(environment.get("SYSTEMROOT"), "System32"),
                     path_from(here.torch_root, "lib")};
  append(folders, binary.record.dll_folders);
  return folders;
}

// Empty if none has it.
std::string first_with(const Strings& folders, const std::string& library) {
  const auto found = std::ranges::find_if(
      folders, [&](const std::string& folder) { return is_file(path_from(folder, library)); });
  return found != folders.end() ? path_from(*found, library) : "";
}

Finding explain_lost(const std::string& library, const Binary& user, const Here& here,
                     const Environment& environment) {
  const std::string start = base_name(user.file) + " needs " + library + ", which ";
  const std::string on_path = first_with(folders_in(environment.get("PATH")), library);
  if (!on_path.empty() && supplier_of(library) != Supplier::kPython) {
    return {Level::kFault, "library-missing",
            start + "is only on the PATH, where Python does not look for DLLs",
            "before the import, call os.add_dll_directory with " + parent_of(on_path)};
  }
  if (starts_with_any(library, {"msvcp", "vcruntime", "vcomp", "concrt"})) {
    return {Level::kFault, "library-missing", start + "was not found",
            "install Microsoft's Visual C++ Redistributable for x64"};
  }
  if (supplier_of(library) == Supplier::kOther || supplier_of(library) == Supplier::kSystem) {
    return {Level::kFault, "library-missing", start + "was not found",
            "put it beside the module, or pass its folder to os.add_dll_directory"};
  }
  Finding finding = explain_missing_library(library, here.torch_root);
  finding.fix = replace_all(finding.fix, "put its folder in LD_LIBRARY_PATH",
                            "pass its folder to os.add_dll_directory");
  return finding;
}

bool is_own_python(const std::string& library, const Here& here) {
  return is_one_of(library,
                   {"python3.dll", "python" + replace_all(here.python, "cpython-", "") + ".dll"});
}

Findings check_imports(const Binary& user, const std::string& library, const Binary& dll) {
  Strings lacking;
  for (const Import& import : user.imports) {
    if (import.library == library && !import.is_delayed && !import.name.starts_with('#') &&
        !dll.has_export(import.name)) {
      lacking.push_back(readable(import.name));
    }
  }
  if (lacking.empty()) {
    return {};
  }
  return {{Level::kFault, "symbol-missing",
           base_name(user.file) + " needs " + list_some(lacking) + ", which " + dll.file +
               " does not have",
           "install the release of " + library + " that it was built with"}};
}

}  // namespace

Findings check_dlls(const Binary& binary, const Here& here, const Environment& environment) {
  const Strings folders = dll_folders(binary, here, environment);
  std::map<std::string, std::optional<Binary>> found;
  Findings findings;
  for (std::deque<const Binary*> users = {&binary}; !users.empty(); users.pop_front()) {
    const Binary& user = *users.front();
    for (const std::string& library : user.libraries) {
      // The first two are names that Windows resolves itself.
      if (starts_with_any(library, {"api-ms-", "ext-ms-"}) || is_own_python(library, here)) {
        continue;
      }
      const std::string file = first_with(folders, library);
      const bool is_known = !file.empty() && supplier_of(library) == Supplier::kTorch;
      const auto [entry, is_new] = found.try_emplace(library);
      std::optional<Binary>& dll = entry->second;
      if (is_new && file.empty()) {
        findings.push_back(explain_lost(library, user, here, environment));
      } else if (is_new && !is_known) {
        dll = try_read_library(file);
        if (!dll) {
          findings.push_back({Level::kFault, "platform", file + " is not a 64-bit DLL",
                              "replace it with one for x64"});
        } else if (supplier_of(library) != Supplier::kSystem) {
          users.push_back(&*dll);
        }
      }
      if (dll) {
        append(findings, check_imports(user, library, *dll));
      }
    }
  }
  return findings;
}

std::string dll_named_in(const std::string& text) {
  // As torch and ctypes word it.
  for (const char* marker :
       {"Error loading \"", "Could not find module '", "load this library: "}) {
    const std::string_view rest = line_after(text, marker);
    if (std::string path = with_slashes(trim(rest.substr(0, rest.find_first_of("\"'"))));
        is_file(path)) {
      return path;
    }
  }
  // Python gives only the module's last name. It lies near the file that imports it.
  const std::string_view rest = line_after(text, "DLL load failed while importing ");
  const std::string module(rest.substr(0, rest.find(':')));
  const Strings lines = split(text, "\n");
  for (auto line = lines.rbegin(); line != lines.rend() && !module.empty(); ++line) {
    const std::string_view file = line_after(*line, "File \"");
    const std::string folder = parent_of(with_slashes(file.substr(0, file.find('"'))));
    for (const std::string& name : is_absolute(folder) ? list_folder(folder) : Strings()) {
      if (name.starts_with(module + ".") && name.ends_with(".pyd")) {
        return path_from(folder, name);
      }
    }
  }
  return "";
}

}  // namespace torchwick
