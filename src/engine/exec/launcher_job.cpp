#include "engine/exec/launcher_job.h"

#include <ranges>

#include "engine/exec/portable_paths.h"
#include "engine/exec/step_reads.h"
#include "engine/scan/local_files.h"
#include "support/hash.h"
#include "toolchain/flags.h"

namespace torchwick {
namespace {

struct OwnFiles {
  // A compiler cache goes by one pass of the preprocessor, which for GPU code shows only one
  // architecture's branches. So it is also given a digest of the user's files, whatever their
  // folder, and of the compiler's parts. There is none if the inputs cannot be known beforehand.
  std::string digest;
  bool asks_for_its_path = false;
};

OwnFiles read_own_files(const Unit& unit, const std::string& base, const Workspace& workspace) {
  const BuildTools& tools = workspace.tools;
  const CompileReads reads = reads_of_compile(unit, workspace);
  const Strings folders = filtered(reads.include_folders, [&](const std::string& folder) {
    return !folder.starts_with(tools.python.own_headers) &&
           !has_item(reads.system_folders, folder) && !is_system_folder(folder);
  });
  FileGatherer gatherer(folders, "");
  gatherer.add_source(unit.source, base, all_compile_flags(unit, workspace));
  OwnFiles own;
  Strings digests = {tools.programs_for(unit.source).value()};
  const auto add = [&](const std::string& text) {
    digests.push_back(digest(text));
    own.asks_for_its_path |=
        contains_any(text, {"__FILE__", "__BASE_FILE__", "__builtin_FILE", "source_location"});
  };
  add(unit.source.text);
  bool is_known = reads.is_complete && !gatherer.embeds;
  for (const auto& [path, content] : gatherer.found.files) {
    add(content);
    is_known = is_known && !status_of(path + ".gch") && !status_of(path + ".pch");
  }
  for (const std::string& path : reads.others) {
    digests.push_back(is_inside(path, workspace.folder.path()) ? "" : file_digest(path));
  }
  std::ranges::sort(digests);
  own.digest = is_known ? Hasher().add_all(digests).finish() : "";
  return own;
}

std::string& input_of(Strings& words) {
  return *(std::ranges::find(std::views::reverse(words), "-c") - 1);
}

// See portable_paths.h.
void make_paths_portable(const Compilation& compilation, const std::string& folder,
                         Command& command) {
  Workspace& workspace = compilation.workspace;
  const Source& source = compilation.unit.source;
  const Plan& plan = compilation.plan;
  Strings& words = command.words;
  PortablePaths paths(folder + "/portable");
  for (const auto& [root, name] : plan.compiler_cache.roots) {
    paths.add_root(root == kWorkFolder ? folder : root, name);
  }
  std::erase_if(words, [renamings = prefix_map_flags(workspace.placed(plan.folder_names))](
                           const std::string& word) {
    return has_item(renamings, replace_all(word, "-Xcompiler=", ""));
  });
  for (const std::string& flag : plan.compiler_cache.flags) {
    words.push_back(source.is_device ? "-Xcompiler=" + flag : flag);
  }
  const auto rename = [&](const std::string& path) {
    return paths.name_of(workspace.aliases.restore(path));
  };
  words = with_paths_changed(words, workspace.spec.flag_folder(), rename);
  const std::string beside = "-Xcompiler=-iquote,";
  // nvcc would resolve the link, so the source is included by a file that has no such path.
  if (source.is_device && !source.path.empty()) {
    std::erase(words, beside + workspace.aliases.alias(parent_of(source.path)));
    write_file(folder + "/unit.cu", "#include \"" + rename(source.path) + "\"\n");
    input_of(words) = folder + "/unit.cu";
    words.emplace_back("-I.");
  }
  for (size_t i = 1; i < words.size(); ++i) {
    if (is_one_of(words[i - 1], {"-c", "-o", "-MF"}) && is_absolute(words[i])) {
      words[i] = rename(words[i]);
    } else if (words[i].starts_with(beside + "/")) {
      words[i] = beside + rename(words[i].substr(beside.size()));
    }
  }
  // sccache gives nvcc its input's real path, which is then part of what is cached.
  if (source.is_device && base_name(real_path(compilation.unit.launcher)).starts_with("sccache")) {
    const std::string unit_file = std::exchange(input_of(words), kNullDevice);
    words = without_options(words, {"-x"});
    append(words, {"-x", "cu", "-include", unit_file});
  }
  // A compiler quotes a faulty line from the file that #line names.
  if (source.path.empty()) {
    write_files(paths.folder(), {{source.name, source.text}, {"bindings.cpp", source.after}});
  }
  command.folder = paths.folder();
  // Otherwise ccache takes that folder for part of a command with -g.
  command.environment.variables.try_emplace("CCACHE_NOHASHDIR", "1");
  workspace.restorers[source.name] = std::bind_front(&PortablePaths::restore, paths);
}

}  // namespace

bool pass_through_launcher(const Compilation& compilation, const std::string& folder, Job& job) {
  const Workspace& workspace = compilation.workspace;
  const Unit& unit = compilation.unit;
  const std::string& base = workspace.spec.flag_folder();
  const OwnFiles own_files = read_own_files(unit, base, workspace);
  if (own_files.digest.empty()) {
    return false;
  }
  job.command.words.push_back((unit.source.is_device ? "-Xcompiler=" : "") +
                              ("-frandom-seed=" + own_files.digest));
  auto& variables = job.command.environment.variables;
  // ccache's quicker modes do not notice a new header that hides another.
  for (const std::string mode : {"DIRECT", "DEPEND"}) {
    variables.erase("CCACHE_" + mode);
    variables["CCACHE_NO" + mode] = "1";
  }
  // sccache leaves a server running, which must not be given a folder that will go.
  variables.erase("TMPDIR");
  if (const std::string own = workspace.probes.environment.get("TMPDIR"); !own.empty()) {
    variables["TMPDIR"] = own;
  }
  const std::string cannot_share = "the compiler cache cannot share " + unit.source.name;
  if (const std::string fixed = fixed_path_in(unit.arguments, base); !fixed.empty()) {
    workspace.probes.observer.detail(cannot_share + ", as a flag names " + fixed);
  } else if (own_files.asks_for_its_path &&
             !compilation.plan.compiler_cache.may_change_file_macro) {
    workspace.probes.observer.detail(cannot_share + ", which uses its own path");
  } else {
    make_paths_portable(compilation, folder, job.command);
  }
  if (!unit.launcher.empty()) {
    job.command.words.insert(job.command.words.begin(), unit.launcher);
    job.has_launcher = true;
  }
  return true;
}

}  // namespace torchwick
