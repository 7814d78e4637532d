#include "commands/wrapper/wrap.h"

#include "commands/wrapper/compiler_command.h"
#include "commands/wrapper/own_headers.h"
#include "engine/spec/placeholders.h"
#include "support/error.h"
#include "support/process.h"
#include "support/shell_words.h"
#include "support/temporary_folder.h"
#include "toolchain/flags.h"

namespace torchwick {
namespace {

using Next = WrappedCommand::Next;

// The torch for Python whose headers the flags lead to. Source that names no torch, but does name
// an extension, gets the installed one. Nothing for any other source.
std::optional<std::string> torch_for(const Strings& flags, const PythonEnvironment& python) {
  const std::string installed = real_path(TorchInstall::read(python.torch_root).header_folder());
  for (const std::string& folder : include_folders_in(flags)) {
    if (is_file(folder + "/ATen/ATen.h")) {
      return folder == installed                          ? std::optional(python.torch_root)
             : is_file(parent_of(folder) + "/version.py") ? std::optional(parent_of(folder))
                                                          : std::nullopt;
    }
  }
  return contains(definitions_in(flags), "#define TORCH_EXTENSION_NAME ")
             ? std::optional(python.torch_root)
             : std::nullopt;
}

// The engine adds these itself, or lean headers in their place.
Strings without_real_folders(const Strings& flags, const TorchInstall& torch) {
  constexpr const char* kGone = "<gone>";
  const std::string headers = torch.installed() ? real_path(torch.header_folder()) : kGone;
  const Strings marked = with_folders_changed(flags, [&](const std::string& folder) {
    return is_inside(folder + "/", headers) || is_file(folder + "/Python.h") ? kGone : folder;
  });
  Strings kept;
  for (const std::string& flag : marked) {
    if (flag == kGone) {
      kept.pop_back();
    } else if (!flag.ends_with(kGone)) {
      kept.push_back(flag);
    }
  }
  return kept;
}

// A real one would bring torch's own headers into a lean build, and no listing would show it.
bool has_precompiled_header(const Strings& flags) {
  return has_item(flags, "-include-pch") ||
         std::ranges::any_of(forced_includes_in(flags), [](const std::string& header) {
           return is_file(header + ".gch") &&
                  !contains(read_part(header + ".gch", 0, 512), kPlaceholderMark);
         });
}

class Wrapper {
 public:
  Wrapper(CompilerCommand command, const PythonEnvironment& python, const Environment& environment,
          Observer& observer)
      : command_(std::move(command)),
        python_(python),
        environment_(environment),
        observer_(observer) {}

  WrappedCommand compile() {
    std::optional<FileCommand> file =
        command_.sources.size() == 1 ? file_command(command_.sources[0]) : std::nullopt;
    if (!file) {
      return {Next::kRun, output_};
    }
    // gcc passes over a precompiled header that is none, and reads its text.
    if (has_item(file->flags, "c++-header") && !output_.ends_with(".gch")) {
      return {Next::kRun, output_};
    }
    write_placeholder(file);
    return {Next::kNothing, output_};
  }

  // The build links its device code itself, with any other objects that are named here.
  WrappedCommand link_device_code() {
    Strings flags = command_.link_flags();
    if (take_placeholders(flags, command_.folder).empty() || output_.empty()) {
      return {Next::kRun, output_};
    }
    write_placeholder(std::nullopt);
    return {Next::kNothing, output_};
  }

  WrappedCommand link(const std::string& root) {
    WrappedCommand wrapped = {Next::kBuild, output_.empty() ? command_.folder + "/a.out" : output_};
    Request& request = wrapped.request;
    for (const std::string& source : command_.sources) {
      const std::optional<FileCommand> file = file_command(source);
      if (!file) {
        return {Next::kRun, output_};
      }
      request.commands.push_back(*file);
    }
    request.ldflags = command_.link_flags();
    append(request.commands, take_placeholders(request.ldflags, command_.folder));
    if (request.commands.empty()) {
      return {Next::kRun, output_};
    }
    request.name = name_for(wrapped.output);
    request.is_python_module = false;
    request.is_standalone = command_.goal == CompilerCommand::Goal::kProgram;
    request.with_cuda = command_.is_nvcc;
    bool is_relocatable = false;
    wrapped.cxx = command_.is_nvcc ? "" : compiler();
    for (const FileCommand& file : request.commands) {
      request.with_cuda = *request.with_cuda || file.is_device || file.uses_cuda;
      is_relocatable |=
          has_item(option_values(file.flags, {"-rdc", "--relocatable-device-code"}), "true");
      wrapped.torch_root = file.torch_root;
      if (!file.compiler.empty()) {
        (file.is_device ? wrapped.nvcc : wrapped.cxx) = file.compiler;
      }
    }
    const Strings objects = filtered(request.ldflags, [](const std::string& flag) {
      return !flag.starts_with('-') && ends_with_any(flag, {".o", ".a"});
    });
    if (request.is_standalone) {
      request.ldflags = {replace_all(quote_words(request.ldflags), "$", "$$")};
    } else {
      request.packaging = {
          root, "", "", is_relocatable ? std::optional(objects) : std::nullopt, {}};
    }
    write_link_depfile();
    return wrapped;
  }

 private:
  static std::string name_for(const std::string& output) {
    std::string name = base_name(output);
    name = name.substr(0, name.find('.', 1));
    std::ranges::replace_if(name, [](char c) { return !is_name_character(c) && c != '-'; }, '_');
    return name;
  }

  std::string compiler() const {
    return quote_words(mapped(command_.program, [&](const std::string& word) {
      return contains(word, "/") ? path_from(command_.folder, word) : word;
    }));
  }

  // Nothing for a source that is to be compiled as the command says.
  std::optional<FileCommand> file_command(const std::string& source) {
    const bool is_device = command_.is_device_source(source);
    const Strings flags = command_.compile_flags(is_device);
    const std::optional<std::string> root = torch_for(flags, python_);
    const TorchInstall torch = TorchInstall::read(root.value_or(""));
    const bool is_cpp = !ends_with_any(source, {".c", ".s", ".S", ".cu"});
    if (!root || !(is_device || is_cpp) || !torch.hip.empty() || torch.has_xpu ||
        has_precompiled_header(flags)) {
      return std::nullopt;
    }
    FileCommand file = {.file = real_location(path_from(command_.folder, source)),
                        .flags = without_real_folders(flags, torch),
                        .is_device = is_device,
                        .compiler = is_device == command_.is_nvcc ? compiler() : "",
                        .torch_root = *root};
    if (!is_file(file.file)) {
      return std::nullopt;
    }
    const OwnHeaders headers(file);
    file.uses_cuda = headers.names_cuda && !files_in(include_folders_in(flags), "cuda.h").empty();
    depfile_ += headers.depfile(command_.depfile_target.empty() ? command_.output
                                                                : command_.depfile_target);
    return file;
  }

  void write_depfile() const {
    if (!command_.depfile.empty()) {
      write_file(path_from(command_.folder, command_.depfile), depfile_);
    }
  }

  // The build system knows the objects and libraries itself.
  void write_link_depfile() const {
    write_depfile();
    for (const std::string& file :
         option_values(with_nested_flags(command_.flags, command_.folder), {"--dependency-file"})) {
      write_file(path_from(command_.folder, file), command_.output + ":\n");
    }
  }

  void write_placeholder(const std::optional<FileCommand>& file) const {
    const TemporaryFolder work(environment_);
    write_file(work.path() + "/placeholder.s", placeholder_source(file));
    const std::string program = command_.is_nvcc ? "c++" : command_.program.back();
    const Strings words = {find_program(program, environment_), "-c",
                           work.path() + "/placeholder.s", "-o", output_};
    if (const Outcome outcome = run({words, environment_, command_.folder}, observer_);
        !outcome.succeeded()) {
      throw Error(program + " could not write " + output_ + ": " + outcome.report());
    }
    write_depfile();
  }

  CompilerCommand command_;
  const PythonEnvironment& python_;
  const Environment& environment_;
  Observer& observer_;
  std::string output_ = command_.output.empty() ? "" : path_from(command_.folder, command_.output);
  std::string depfile_;
};

}  // namespace

WrappedCommand wrap(const Strings& words, const std::string& folder, const std::string& root,
                    const PythonEnvironment& python, const Environment& environment,
                    Observer& observer) {
  const std::optional<CompilerCommand> command = read_compiler_command(words, folder);
  if (!command || command->goal == CompilerCommand::Goal::kOther) {
    return {};
  }
  Wrapper wrapper(*command, python, environment, observer);
  return command->goal == CompilerCommand::Goal::kObject       ? wrapper.compile()
         : command->goal == CompilerCommand::Goal::kDeviceLink ? wrapper.link_device_code()
                                                               : wrapper.link(root);
}

}  // namespace torchwick
