#include "engine/exec/compile_inputs.h"

#include "engine/cache/listings.h"
#include "engine/exec/step_reads.h"
#include "engine/scan/torch_paths.h"

namespace torchwick {
namespace {

constexpr const char* kAssemblerListing = "/assembler.d";

Strings files_listed_in(const Strings& depfiles, const Source& source, const Workspace& workspace) {
  std::set<std::string> read;
  for (const std::string& depfile : depfiles) {
    const std::string listing = try_read_file(depfile).value_or(": missing");
    for (const std::string& name : workspace.tools.adapter_for(source).read_listing(listing)) {
      const std::string path =
          path_from(workspace.current_folder, workspace.restore_paths(name, source.name));
      // nvcc also lists the names in #line directives.
      const bool is_only_a_name =
          !is_absolute(name) &&
          (name == source.name || (contains(source.text, "\"" + name + "\"") && !status_of(path)));
      if (!is_only_a_name && path != kNullDevice) {
        read.insert(path);
      }
    }
  }
  return {read.begin(), read.end()};
}

// The files in the assembler's listing, but for its own input.
Strings files_assembled(const std::string& listing, const Source& source,
                        const Workspace& workspace) {
  Strings files;
  for (const std::string& name : parse_depfile(replace_all(listing, "\r\n", "\n"))) {
    const std::string path = path_from(workspace.current_folder, name);
    // It also lists the name in the .file directive, which has no folder.
    const bool is_only_a_name =
        name == base_name(source.name) || name == "unit.cu" || name.starts_with("tmpxft_");
    if (!is_only_a_name && (is_file(path) || (contains(name, "/") && !name.ends_with(".s")))) {
      files.push_back(workspace.restore_paths(path, source.name));
    }
  }
  return files;
}

}  // namespace

Strings whole_listing_flags(const std::string& file, const Compiler& compiler) {
  if (compiler.family == CompilerFamily::kGcc) {
    return {"-Xpreprocessor", "-MD", "-Xpreprocessor", file};
  }
  return compiler.speaks_msvc() ? Strings() : Strings{"-Xclang", "-sys-header-deps"};
}

Strings assembler_listing_flags(const Unit& unit, const Toolchain& tools,
                                const std::string& folder) {
  if (tools.compiler_for(unit.source.is_device).family != CompilerFamily::kGcc) {
    return {};
  }
  const std::string flag = "--MD=" + folder + kAssemblerListing;
  return unit.is_for_nvcc ? Strings{"-Xcompiler=-Xassembler," + flag}
                          : Strings{"-Xassembler", flag};
}

Observed observe_compile(const Unit& unit, const std::string& folder, const Strings& depfiles,
                         const PathWatch& watch, Workspace& workspace) {
  const Source& source = unit.source;
  const Strings flags = all_compile_flags(unit, workspace);
  CompileReads reads = reads_of_compile(unit, workspace);
  reads.headers = files_listed_in(depfiles, source, workspace);
  // nvcc's own listing obeys a -MMD that cannot be taken out of a variable or a file.
  if (unit.is_for_nvcc && !workspace.tools.compiler_for(true).speaks_msvc()) {
    const auto is_limits = [](const std::string& path) { return path.ends_with("/limits.h"); };
    reads.is_complete &=
        !may_list_too_little(flags) || std::ranges::any_of(reads.headers, is_limits);
  }
  // Inline text has only a name in nvcc's listing.
  if (const std::string text = folder + "/" + source.name; source.path.empty() && is_file(text)) {
    add_once(reads.headers, text);
  }
  // With link-time optimisation, the source's own assembly is put off until the link.
  const auto defers = [](const std::string& flag) { return flag.starts_with("-flto"); };
  if (const std::optional<std::string> listing = try_read_file(folder + kAssemblerListing);
      listing && std::ranges::none_of(flags, defers)) {
    reads.assembled = files_assembled(*listing, source, workspace);
  }
  reads.include_folders.push_back(folder + kGeneratedFolder);
  reads.system_folders.push_back(folder + kGeneratedFolder);
  Observed observed = workspace.tracker.of_compile(reads, watch);
  observed.settled &= source.path.empty() || try_read_file(source.path) == source.text;
  return observed;
}

}  // namespace torchwick
