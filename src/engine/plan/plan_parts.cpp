#include "engine/plan/plan_parts.h"

#include "support/files.h"
#include "support/paths.h"
#include "toolchain/flags.h"
#include "toolchain/link_flags.h"

namespace torchwick {

Unit glue_unit(const BuildRecord& record, const std::string& macros, const char* header,
               const Toolchain& tools) {
  const std::string text = "#define TORCHWICK_RECORD " + c_literal(record.text()) + "\n" + macros +
                           "#include <torchwick/glue/" + header + ">\n";
  Strings arguments = {"-isystem", tools.python.own_headers};
  append(arguments, tools.cxx.target().library_code_flags);
  return {{"", kGlueName, text, false, "", ""}, arguments, {}, 50 * kMegabyte};
}

void tie_to_python(const Spec& spec, const Toolchain& tools, BuildRecord& record) {
  record.oldest_python = spec.oldest_python;
  record.python = spec.oldest_python ? "" : tools.python.python_abi;
}

std::string kit_library(const CudaKit& kit, const std::string& name) {
  const std::string stem = "lib" + name + ".so";
  for (const std::string& file : list_folder(kit.library_folder)) {
    if (file.starts_with(stem)) {
      return path_from(kit.library_folder, file);
    }
  }
  return "-l" + name;
}

Strings user_link_flags(const Spec& spec, const Toolchain& tools, bool is_lean) {
  Strings flags;
  for (const std::string& flag : spec.ldflags) {
    if (is_lean && (is_library_of_torch_or_python(flag) ||
                    (tools.kit && library_named_by(flag).starts_with("cudart")))) {
      continue;
    }
    if (!tools.kit || !starts_with_any(flag, {"-lcu", "-lnv"})) {
      flags.push_back(flag);
    } else {
      flags.push_back(is_file(tools.kit->library_folder + "/lib" + flag.substr(2) + ".so")
                          ? flag
                          : kit_library(*tools.kit, flag.substr(2)));
    }
  }
  // The loader will take a library from the run path, so no other copy must be the one that
  // is searched for symbols.
  Strings first;
  for (const std::string& folder : run_path_in(flags)) {
    const auto is_there = [&](const std::string& flag) {
      return flag.starts_with("-l:") && contains(flag, ".so") &&
             is_file(folder + "/" + flag.substr(3));
    };
    if (is_absolute(folder) && std::ranges::any_of(flags, is_there)) {
      first.push_back("-L" + folder);
    }
  }
  return concat({first, flags});
}

Strings openmp_link_flags(const Spec& spec) {
  Strings flags = spec.cflags;
  append(flags, spec.device_flags);
  for (const Source& source : spec.sources) {
    append(flags, source.flags);
  }
  return has_item(with_nested_flags(flags, ""), "-fopenmp") ? Strings{"-fopenmp"} : Strings();
}

void add_library_folder(const std::string& folder, LinkPlan& link) {
  link.libraries.push_back("-L" + folder);
  link.library_folders.push_back(folder);
}

}  // namespace torchwick
