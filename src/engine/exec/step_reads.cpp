#include "engine/exec/step_reads.h"

#include "engine/scan/local_files.h"
#include "support/shell_words.h"
#include "toolchain/compiler_report.h"
#include "toolchain/flags.h"

namespace torchwick {
namespace {

Strings placed_in(const std::string& folder, const Strings& paths) {
  Strings placed;
  for (const std::string& path : paths) {
    std::string whole = path == "." ? folder : path_from(folder, path);
    whole.resize(std::max<size_t>(1, whole.find_last_not_of('/') + 1));
    add_once(placed, whole);
  }
  return placed;
}

Strings folders_in_variables(const Environment& environment) {
  return concat({folders_in(environment.get("CPATH")),
                 folders_in(environment.get("CPLUS_INCLUDE_PATH")),
                 folders_in(environment.get("C_INCLUDE_PATH"))});
}

Strings with_nvcc_variables(Strings flags, const Environment& environment) {
  for (const char* name :
       {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "INCLUDES", "SYSTEM_INCLUDES", "LIBRARIES",
        "CUDAFE_FLAGS", "NVVM_FLAGS", "PTXAS_FLAGS", "OCG_FLAGS", "NVLINK_FLAGS"}) {
    append(flags, split_response_file(environment.get(name)));
  }
  return flags;
}

// nvcc takes lists with commas.
Strings with_lists_split(Strings values) {
  for (const std::string& list : Strings(values)) {
    append(values, contains(list, ",") ? split(list, ",") : Strings());
  }
  return values;
}

bool must_ask(const Compiler& compiler, const Strings& flags, const Environment& environment) {
  const auto is_set = [&](const char* name) { return !environment.get(name).empty(); };
  return !compiler.speaks_msvc() &&
         (compiler.is_wrapped || !has_only_common_flags(concat({compiler.flags, flags})) ||
          is_set("COMPILER_PATH") || is_set("GCC_EXEC_PREFIX") || is_set("CCC_OVERRIDE_OPTIONS"));
}

// An empty report, which leaves `reads` incomplete, if the compiler fails.
CompilerReport ask_compiler(const Strings& words, const Workspace& workspace, Reads& reads) {
  Command command = workspace.command(words, {}, workspace.folder.path());
  command.environment = command.environment.with("LC_ALL", "C").with("CCACHE_DISABLE", "1");
  const Outcome outcome = run(command, workspace.probes.observer);
  reads.is_complete &= outcome.succeeded();
  return read_compiler_report(outcome.succeeded() ? outcome.err : "");
}

// The programs and files on the command lines that a compiler reports, and those that it would take
// if they came.
void add_reported_files(const CompilerReport& report, const Strings& flags, const Strings& programs,
                        const Workspace& workspace, Reads& reads) {
  const std::string& here = workspace.current_folder;
  append(reads.others, placed_in(here, report.settings_files));
  for (const Strings& words : report.commands) {
    append(reads.others, files_named_in(with_nested_flags(words, here), here));
  }
  // -B gives a folder, or the start of a name.
  const Strings prefixes = concat({option_values(flags, {"-B", "--prefix"}), report.program_folders,
                                   folders_in(workspace.probes.environment.get("COMPILER_PATH"))});
  for (const std::string& prefix : placed_in(here, prefixes)) {
    for (const std::string& name : programs) {
      for (const std::string& path : {prefix + name, path_from(prefix, name)}) {
        (is_file(path) ? reads.others : reads.absent).push_back(path);
      }
    }
  }
}

void leave_out_toolchain(Strings& files, const BuildTools& tools) {
  std::ranges::sort(files);
  files.erase(std::ranges::unique(files).begin(), files.end());
  std::erase_if(files, [&](const std::string& path) { return tools.programs->covers(path); });
}

// With these a compiler looks for files by rules of its own, and does not say what it found.
bool reads_unnamed_files(const Strings& flags, const std::string& folder) {
  return std::ranges::any_of(flags, [&](const std::string& flag) {
    const std::string option = flag.substr(0, flag.find('='));
    return is_one_of(option, {"-fmodules", "-fmodules-ts", "-fprebuilt-module-path",
                              "-fbranch-probabilities"}) ||
           (is_one_of(option,
                      {"-fprofile-use", "-fprofile-instr-use", "-fauto-profile", "-fplugin"}) &&
            !is_file(path_from(folder, std::string(line_after(flag, "=")))));
  });
}

Strings library_folders_in(const Strings& flags) {
  return with_lists_split(option_values(flags, {"-L", "--library-path", "--library-directory"}));
}

Strings library_files_for(const Strings& flags, const Target& target) {
  Strings files;
  for (const std::string& name : with_lists_split(option_values(flags, {"-l", "--library"}))) {
    append(files, name.starts_with(':') ? Strings{name.substr(1)} : target.library_files(name));
  }
  return files;
}

}  // namespace

Strings all_compile_flags(const Unit& unit, const Workspace& workspace) {
  const Environment& environment = workspace.probes.environment;
  const Compiler& compiler = workspace.tools.compiler_for(unit.source.is_device);
  Strings flags = compiler.flags;
  append(flags,
         unit.is_for_nvcc ? with_nvcc_variables(unit.arguments, environment) : unit.arguments);
  for (const char* name : {"CL", "_CL_"}) {
    append(flags, compiler.speaks_msvc() ? split_for_windows(environment.get(name)) : Strings());
  }
  return with_nested_flags(flags, workspace.current_folder);
}

bool may_list_too_little(const Strings& all_flags) {
  return std::ranges::any_of(all_flags, [](const std::string& flag) {
    return is_one_of(flag, {"-MMD", "--write-user-dependencies",
                            "--generate-nonsystem-dependencies-with-compile"});
  });
}

Strings folders_of_compile(const Unit& unit, const Workspace& workspace) {
  const Strings folders = concat({include_folders_in(all_compile_flags(unit, workspace)),
                                  folders_in_variables(workspace.probes.environment),
                                  {workspace.current_folder, parent_of(unit.source.path)}});
  return placed_in(workspace.current_folder, folders);
}

Strings folders_of_link(const Strings& arguments, const Workspace& workspace) {
  const std::string& here = workspace.current_folder;
  const Strings flags = with_nested_flags(arguments, here);
  const Strings searched = folders_in(workspace.probes.environment.get("LIBRARY_PATH"));
  const Strings named = mapped(files_named_in(flags, here), parent_of);
  return placed_in(here, concat({library_folders_in(flags), searched, named, {here}}));
}

CompileReads reads_of_compile(const Unit& unit, const Workspace& workspace) {
  const BuildTools& tools = workspace.tools;
  const Environment& environment = workspace.probes.environment;
  const std::string& here = workspace.current_folder;
  const Compiler& compiler = tools.compiler_for(unit.source.is_device);
  const Strings flags = all_compile_flags(unit, workspace);

  CompileReads reads;
  reads.others = files_named_in(without_forced_includes(flags), here);
  reads.forced_includes = forced_includes_in(flags);
  reads.is_complete = !reads_unnamed_files(flags, here);
  reads.definitions = definitions_in(flags);

  Strings folders = with_lists_split(include_folders_in(flags));
  Strings system = compiler.include_folders;
  for (const std::string& flag : compiler.speaks_msvc() ? flags : Strings()) {
    append(folders,
           flag.starts_with("/I") && flag.size() > 2 ? Strings{flag.substr(2)} : Strings());
  }
  append(folders, compiler.speaks_msvc() ? option_values(flags, {"/I", "/external:I"}) : Strings());
  if (unit.source.is_device && tools.kit) {
    append(system, {tools.kit->include_folder, tools.kit->include_folder + "/cccl"});
    append(folders, tools.kit->wrapper_folders);
  }
  const Strings from_variables = folders_in_variables(environment);
  append(folders, concat({system, from_variables, {here}}));
  std::erase_if(system,
                [&](const std::string& folder) { return has_item(from_variables, folder); });
  system.push_back(tools.python.own_headers);
  append(system, filtered(option_values(flags, {"-isystem"}), is_system_folder));
  append(system, tools.torch.header_folder().empty() ? Strings() : tools.torch.include_folders());

  const Strings for_host = option_values(flags, {"-Xcompiler", "--compiler-options"});
  const Strings host_flags = unit.is_for_nvcc ? split(join(for_host, ","), ", ") : unit.arguments;
  if (must_ask(compiler, host_flags, environment)) {
    const std::string asked = workspace.folder.path() + "/asked";
    Strings words = concat({compiler.command(), without_forced_includes(host_flags)});
    append(words, {"-w", "-v", "-E", "-MD", "-MF", asked + ".d", "-x", "c++", kNullDevice, "-o",
                   asked + ".i"});
    const CompilerReport report = ask_compiler(words, workspace, reads);
    append(folders, concat({report.include_folders, report.missing_folders}));
    add_reported_files(report, flags, {"as", "cc1plus", "specs"}, workspace, reads);
    for (const Strings& command : report.commands) {
      append(reads.forced_includes, forced_includes_in(command));
    }
  }
  leave_out_toolchain(reads.others, tools);
  reads.include_folders = placed_in(here, folders);
  reads.system_folders = placed_in(here, system);
  return reads;
}

LinkReads reads_of_link(const Strings& linker, const Strings& arguments, const Strings& listed,
                        const Workspace& workspace) {
  const BuildTools& tools = workspace.tools;
  const Environment& environment = workspace.probes.environment;
  const std::string& here = workspace.current_folder;
  Strings flags = concat({linker.empty() ? Strings() : tools.cxx.flags, arguments});
  for (const char* name : {"LINK", "_LINK_"}) {
    append(flags, tools.cxx.speaks_msvc() ? split_for_windows(environment.get(name)) : Strings());
  }
  flags = with_nested_flags(flags, here);

  LinkReads reads;
  reads.others = files_named_in(flags, here);
  // Source among a link's flags is compiled with no listing.
  reads.is_complete =
      !reads_unnamed_files(flags, here) &&
      std::ranges::none_of(reads.others, [](const std::string& path) {
        return ends_with_any(lower_case(path), {".c", ".cc", ".cpp", ".cxx", ".c++", ".s"});
      });
  if (!linker.empty() && must_ask(tools.cxx, arguments, environment)) {
    const Strings question = {"-###", kNullDevice, "-o", workspace.folder.path() + "/asked"};
    const CompilerReport report =
        ask_compiler(concat({linker, arguments, question}), workspace, reads);
    Strings programs = {"ld", "real-ld", "collect2", "specs"};
    for (const Strings& command : report.commands) {
      append(flags, with_nested_flags(command, here));
    }
    for (const std::string& name : option_values(flags, {"-fuse-ld"})) {
      add_once(programs, "ld." + name);
    }
    append(programs, contains(join(arguments, " "), "-flto") ? Strings{"lto1"} : Strings());
    add_reported_files(report, flags, programs, workspace, reads);
    reads.library_folders = report.library_folders;
  }
  reads.library_folders = placed_in(
      here, concat({reads.library_folders, library_folders_in(flags), option_values(flags, {"-B"}),
                    folders_in(environment.get("LIBRARY_PATH")), tools.cxx.library_folders,
                    Strings{here}}));
  reads.library_names = library_files_for(flags, tools.cxx.target());
  // bfd lists a script that it found in a folder by its name alone. lld and mold shorten a path
  // that has dots, without regard to links.
  for (const std::string& path : listed) {
    const bool is_relative = is_inside(path, here);
    const std::string name = is_relative ? path.substr(here.size() + 1) : base_name(path);
    const Strings found = is_file(path) ? Strings{path} : files_in(reads.library_folders, name);
    append(reads.linked, found.empty() ? Strings{path} : found);
    reads.is_complete &= !is_relative || !found.empty();
  }
  leave_out_toolchain(reads.others, tools);
  // Another spelling of a large library must not cause all of it to be read.
  const auto stamp_of = [](const std::string& path) {
    return status_of(path).value_or(FileStatus()).stamp();
  };
  std::set<std::string> stamps;
  std::ranges::transform(reads.linked, std::inserter(stamps, stamps.end()), stamp_of);
  std::erase_if(reads.others, [&](const std::string& path) {
    const bool is_linked = stamps.contains(stamp_of(path));
    append(reads.linked, is_linked ? Strings{path} : Strings());
    return is_linked;
  });
  return reads;
}

LinkReads reads_of_device_link(const Strings& arguments, const Workspace& workspace) {
  const BuildTools& tools = workspace.tools;
  const std::string& here = workspace.current_folder;
  const Strings flags = with_nested_flags(
      tools.kit ? with_nvcc_variables(arguments, workspace.probes.environment) : arguments, here);
  LinkReads reads;
  reads.linked = files_named_in(flags, here);
  reads.library_folders = library_folders_in(flags);
  reads.library_names = library_files_for(flags, tools.cxx.target());
  if (tools.kit) {
    append(reads.library_folders, folders_in(workspace.probes.environment.get("LIBRARY_PATH")));
    reads.library_folders.push_back(tools.kit->library_folder);
    reads.library_names.emplace_back("libcudadevrt.a");
    const std::string nvlink = program_in(tools.kit->root + "/bin", "nvlink");
    append(reads.others, nvlink.empty() ? Strings() : Strings{nvlink});
  }
  reads.library_folders = placed_in(here, reads.library_folders);
  for (const std::string& name : reads.library_names) {
    append(reads.linked, files_in(reads.library_folders, name));
  }
  return reads;
}

}  // namespace torchwick
