#include "commands/wrapper/compiler_command.h"

#include <utility>

#include "engine/spec/lists.h"
#include "support/shell_words.h"
#include "toolchain/flags.h"
#include "toolchain/link_flags.h"

namespace torchwick {
namespace {

using Goal = CompilerCommand::Goal;

bool is_compiler(const std::string& word) {
  const std::string name = base_name(word);
  return !contains(word, "=") && !contains_any(name, {"-ar", "-nm", "-ranlib", "hipcc"}) &&
         (contains_any(name, {"++", "gcc", "clang", "nvcc"}) || name == "cc" ||
          name.ends_with("-cc"));
}

// The options whose value may be the next word, and could pass for an input file.
bool takes_value(std::string_view flag) {
  return starts_with_any(flag, {"-X"})
             ? !contains(flag, "=")
             : is_one_of(flag, {"-include", "-imacros", "--pre-include", "-D", "-I", "-L", "-l",
                                "-T", "-u", "-z", "-x", "-isystem", "-iquote", "-idirafter",
                                "-ccbin", "--compiler-options", "--linker-options"});
}

Strings with_response_files_read(const Strings& words, const std::string& folder, int depth = 0) {
  constexpr int kDeepest = 20;
  Strings all;
  for (size_t i = 0; i < words.size(); ++i) {
    const bool is_option = is_one_of(words[i], {"--options-file", "-optf"}) && i + 1 < words.size();
    const std::string name = is_option                   ? words[i + 1]
                             : words[i].starts_with('@') ? words[i].substr(1)
                                                         : "";
    const std::optional<std::string> text =
        name.empty() || depth > kDeepest ? std::nullopt : try_read_file(path_from(folder, name));
    append(all, text ? with_response_files_read(split_response_file(*text), folder, depth + 1)
                     : Strings{words[i]});
    i += text && is_option ? 1U : 0U;
  }
  return all;
}

Goal goal_of(const Strings& flags) {
  const auto has = [&](Choices names) {
    return std::ranges::any_of(flags, [&](auto& flag) { return is_one_of(flag, names); });
  };
  if (has({"-E", "-S", "-M", "-MM", "-r", "-fsyntax-only", "-###", "--dryrun", "-dryrun", "--ptx",
           "-ptx", "--cubin", "-cubin", "--fatbin", "-fatbin", "--cuda", "-cuda", "--lib",
           "-lib"})) {
    return Goal::kOther;
  }
  if (has({"-dlink", "--device-link"})) {
    return Goal::kDeviceLink;
  }
  if (has({"-c", "--compile", "-dc", "--device-c"})) {
    return Goal::kObject;
  }
  return has({"-shared", "--shared"}) ? Goal::kLibrary : Goal::kProgram;
}

std::string take_last(Strings& flags, Choices names) {
  const Strings values = option_values(flags, names);
  flags = without_options(flags, names);
  return values.empty() ? "" : values.back();
}

void take_depfile(CompilerCommand& command) {
  Strings& flags = command.flags;
  command.depfile = take_last(flags, {"-MF", "--dependency-output"});
  command.depfile_target = take_last(flags, {"-MT", "-MQ", "--dependency-target-name"});
  const size_t requests = std::erase_if(flags, [](const std::string& flag) {
    return is_one_of(flag, {"-MD", "-MMD", "--generate-dependencies-with-compile",
                            "--generate-nonsystem-dependencies-with-compile"});
  });
  std::erase(flags, "-MP");
  if (requests != 0 && command.depfile.empty()) {
    command.depfile = command.output.substr(0, command.output.rfind('.')) + ".d";
  }
}

bool is_for_link(const std::string& flag) {
  return starts_with_any(flag, {"-Wl,", "-L", "-Xlinker", "--linker-options", "-Xnvlink"}) ||
         (flag.starts_with("-l") && !is_one_of(flag, {"-lineinfo", "-ltoir"})) ||
         is_one_of(flag, {"-shared", "--shared", "-rdynamic"}) ||
         (!flag.starts_with('-') && (ends_with_any(flag, {".o", ".a"}) || contains(flag, ".so")));
}

// Each option with its value, if that is a word of its own.
std::vector<Strings> options_in(const Strings& flags) {
  std::vector<Strings> options;
  for (size_t i = 0; i < flags.size(); ++i) {
    Strings& option = options.emplace_back(Strings{flags[i]});
    if (takes_value(flags[i]) && i + 1 < flags.size()) {
      option.push_back(flags[++i]);
    }
  }
  return options;
}

// The words that nvcc hands on for an option such as -Xcompiler.
Strings handed_on(const Strings& option, Choices names) {
  return split(join(option_values(option, names), ","), ", ");
}

// What nvcc gives the host's compiler, of the flags for a file that is not CUDA.
Strings host_part_of(const Strings& flags) {
  Strings host;
  for (const std::string& standard : option_values(flags, {"-std", "--std"})) {
    host.push_back("-std=" + standard);
  }
  for (const std::string& folder : option_values(flags, {"-isystem"})) {
    append(host, {"-isystem", folder});
  }
  for (const Strings& option : options_in(flags)) {
    append(host, handed_on(option, {"-Xcompiler", "--compiler-options"}));
    if (starts_with_any(option[0], {"-I", "-D", "-U", "-O", "-include", "-fPIC", "-fopenmp",
                                    "-fvisibility", "-march"}) ||
        is_one_of(option[0], {"-g", "-w"})) {
      append(host, option);
    }
  }
  return host;
}

// nvcc's flags for a link, in gcc's notation.
Strings host_link_of(const Strings& flags) {
  Strings host;
  for (const Strings& option : options_in(flags)) {
    const Strings for_linker = handed_on(option, {"-Xlinker", "--linker-options"});
    append(host, mapped(for_linker, [](const std::string& word) { return "-Wl," + word; }));
    append(host, handed_on(option, {"-Xcompiler", "--compiler-options"}));
    if (for_linker.empty() && is_for_link(option[0]) && !option[0].starts_with("-Xnvlink")) {
      append(host, option);
    }
  }
  return host;
}

class LinkWriter {
 public:
  explicit LinkWriter(std::string folder) : folder_(std::move(folder)) {}

  void add(const Strings& option) {
    const std::string& flag = option[0];
    if (flag == "-Xlinker" || flag.starts_with("-Wl,")) {
      for (const std::string& word :
           flag == "-Xlinker" ? Strings{option.back()} : split(flag.substr(4), ",")) {
        add_for_linker(word);
      }
    } else if (is_one_of(flag, {"-l", "-L"})) {
      add({flag + option.back()});
    } else if (flag.starts_with("-L")) {
      flags.push_back("-L" + path_from(folder_, flag.substr(2)));
    } else if (is_for_link(flag) && (flag.starts_with("-l") || !flag.starts_with('-'))) {
      add_input(flag.starts_with("-l") ? flag : path_from(folder_, flag));
    } else if (!is_one_of(flag, {"-shared", "--shared", "-x"}) &&
               !starts_with_any(flag, {"-I", "-D", "-isystem", "-include"})) {
      append(flags, option);
    }
  }

  Strings flags;

 private:
  // CMake's package for torch links the toolkit's libraries whether or not they are used.
  void add_input(const std::string& input) {
    const bool is_toolkits = starts_with_any(library_named_by(input), {"cu", "nv"});
    append(flags, is_toolkits ? Strings{"-Wl,--push-state,--as-needed", input, "-Wl,--pop-state"}
                              : Strings{input});
  }

  void add_for_linker(std::string word) {
    const bool is_name = std::exchange(
        takes_name_, is_one_of(word, {"-soname", "--soname", "-h", "-rpath", "--rpath", "-Map"}));
    const size_t start = word.starts_with('-') ? word.find('=') + 1 : 0;
    const std::string path = path_from(folder_, word.substr(start));
    if (word.starts_with("--dependency-file")) {
      return;
    }
    if (!is_name && !starts_with_any(word, {"-soname", "--soname", "-Map"}) && is_file(path)) {
      word = word.substr(0, start) + path;
    }
    if (!is_name &&
        (word.starts_with("-l") || (start == 0 && is_for_link(word) && is_file(word)))) {
      add_input(word);
    } else {
      append(flags, contains(word, ",") ? Strings{"-Xlinker", word} : Strings{"-Wl," + word});
    }
  }

  std::string folder_;
  bool takes_name_ = false;
};

}  // namespace

bool CompilerCommand::is_device_source(const std::string& source) const {
  return is_nvcc && (source.ends_with(".cu") || has_item(option_values(flags, {"-x"}), "cu"));
}

Strings CompilerCommand::compile_flags(bool is_device) const {
  Strings kept;
  for (const Strings& option : options_in(flags)) {
    const std::string& flag = option[0];
    if (is_one_of(flag, {"-dc", "--device-c"})) {
      kept.emplace_back("-rdc=true");
    } else if (const std::string bare = replace_all(option.back(), "'", "");
               flag == "--compiler-options" && is_plain_word(bare)) {
      // torch quotes it for nvcc's shell, and a quote keeps nvcc's steps from running side by side.
      append(kept, {flag, bare});
    } else if (!is_for_link(flag) && !is_one_of(flag, {"-c", "--compile", "-Winvalid-pch"})) {
      append(kept, option);
    }
  }
  return with_paths_changed(is_nvcc && !is_device ? host_part_of(kept) : kept, folder, real_path);
}

Strings CompilerCommand::link_flags() const {
  LinkWriter writer(folder);
  for (const Strings& option : options_in(is_nvcc ? host_link_of(flags) : flags)) {
    writer.add(option);
  }
  return std::move(writer.flags);
}

std::optional<CompilerCommand> read_compiler_command(const Strings& words,
                                                     const std::string& folder) {
  const auto options =
      std::ranges::find_if(words, [](auto& word) { return word.starts_with('-'); });
  const auto compiler = std::find_if(words.begin(), options, is_compiler);
  // No launcher takes arguments of its own, and `ar qc libgcc.a` is no compile.
  if (compiler == options || compiler - words.begin() > 1) {
    return std::nullopt;
  }
  CompilerCommand command;
  command.program.assign(words.begin(), compiler + 1);
  command.is_nvcc = contains(base_name(*compiler), "nvcc");
  command.folder = folder;
  for (const Strings& option :
       options_in(with_response_files_read({compiler + 1, words.end()}, folder))) {
    const bool is_source =
        !option[0].starts_with('-') &&
        ends_with_any(option[0], {".cpp", ".cc", ".cxx", ".c++", ".C", ".cu", ".c", ".s", ".S"});
    append(is_source ? command.sources : command.flags, option);
  }
  command.output = take_last(command.flags, {"-o", "--output-file"});
  command.goal = goal_of(command.flags);
  if (command.output.empty() && command.goal == Goal::kObject && command.sources.size() == 1) {
    const std::string name = base_name(command.sources[0]);
    command.output = name.substr(0, name.rfind('.')) + ".o";
  }
  take_depfile(command);
  return command;
}

}  // namespace torchwick
