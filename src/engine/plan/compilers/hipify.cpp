#include "engine/plan/compilers/hipify.h"

#include "engine/scan/local_files.h"
#include "support/error.h"
#include "toolchain/flags.h"

namespace torchwick {
namespace {

constexpr const char* kTorchHipify = "/utils/hipify";

// Of the others, some were only tested for, and some are data that the assembler embeds.
std::set<std::string> included_names(const Source& source, const Files& files) {
  const Strings texts = mapped(files, &Files::value_type::second);
  const Mentions found = mentions_in(source.text + "\n" + join(texts, "\n"));
  const auto base_names = [](const Strings& paths) {
    const Strings names = mapped(paths, base_name);
    return std::set(names.begin(), names.end());
  };
  const auto tested = base_names(found.tested);
  auto names =
      base_names(concat({{source.path, real_path(source.path)}, found.quoted, found.angled}));
  // A macro may name these.
  for (const auto& [path, text] : files) {
    if (ends_with_any(path, {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl"}) &&
        !tested.contains(base_name(path))) {
      names.insert(base_name(path));
    }
  }
  return names;
}

// An include by an absolute path would lead out of the copies.
std::string with_includes_moved(std::string text, const Files& files, const std::string& mirror) {
  for (const std::string& name : mentions_in(text).quoted) {
    if (is_absolute(name) && files.contains(real_path(name))) {
      text = replace_all(text, "include \"" + name, "include \"" + place_under(mirror, name));
    }
  }
  return text;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

// A translation keeps each line in its place.
std::string with_conditionals_of(std::string_view original, std::string_view translated) {
  std::string result;
  for (bool goes_on = false; !translated.empty();) {
    const std::string_view before = take_line(original);
    const std::string_view after = take_line(translated);
    const std::string_view words = trim(before);
    const bool is_conditional = goes_on || (words.starts_with('#') &&
                                            starts_with_any(trim(words.substr(1)), {"if", "elif"}));
    result += is_conditional ? before : after;
    goes_on = is_conditional && words.ends_with('\\');
  }
  return result;
}

}  // namespace

Hipifier::Hipifier(RocmKit kit, const TorchInstall& torch, const PythonEnvironment& python,
                   const Spec& spec)
    : kit_(std::move(kit)),
      folders_(spec.hipified_folders),
      endings_(spec.hipified_endings),
      own_headers_(python.own_headers),
      python_(python.python) {
  if (!python_.empty() && is_file(torch.root + kTorchHipify + "/hipify_python.py")) {
    torch_root_ = torch.root;
  }
}

std::string Hipifier::identity() const {
  if (!torch_root_.empty()) {
    return file_digest(torch_root_ + "/version.py") +
           file_digest(torch_root_ + kTorchHipify + "/cuda_to_hip_mappings.py");
  }
  return kit_.hipify_perl.empty() ? kit_.version.text() : file_digest(kit_.hipify_perl);
}

const HipNames& Hipifier::names(bool is_lean, const ProbeContext& probes) const {
  if (!names_.contains(is_lean)) {
    const auto ask_torch = [&] {
      const Outcome outcome =
          run({{python_, "-I", "-S", "-B", own_headers_ + "/../_hip_names.py", torch_root_},
               probes.environment,
               ""},
              probes.observer);
      if (!outcome.succeeded()) {
        throw Error("the hipify in " + torch_root_ + " does not work:\n" + outcome.report());
      }
      return Probe{{{{"names", outcome.out}}}, {}, true};
    };
    names_[is_lean] =
        torch_root_.empty()
            ? HipNames::from_headers(kit_.include_folder)
            : HipNames::from_table(
                  probes.remember({"hipify", torch_root_, identity()}, ask_torch).get("names"),
                  !is_lean);
  }
  return names_.at(is_lean);
}

bool Hipifier::torch_translates(const std::string& header) const {
  return std::ranges::any_of(endings_, [&](auto& ending) { return header.ends_with(ending); }) &&
         std::ranges::any_of(folders_, [&](auto& folder) { return is_inside(header, folder); });
}

std::string Hipifier::through_perl(const std::string& text, const CompileStep& step) const {
  // It may put lines before the first, so this marks where that is.
  const std::string mark = "#line 1\n";
  write_file(step.folder + "/original.cu", mark + text);
  const Outcome outcome = run(
      {{kit_.hipify_perl, "-quiet-warnings", "original.cu"}, step.probes.environment, step.folder},
      step.probes.observer);
  const size_t start = outcome.out.find(mark);
  if (!outcome.succeeded() || start == std::string::npos) {
    throw Error(kit_.hipify_perl + " does not work:\n" + outcome.report().substr(0, 2000));
  }
  return outcome.out.substr(start + mark.size());
}

void Hipifier::translate(CompileStep& step) const {
  const Source& source = step.source;
  if (source.name == kGlueName) {
    return;
  }
  const std::string mirror = step.folder + "/hip";
  step.restore_paths = [mirror](const std::string& text) {
    const std::string own = replace_all(text, mirror + "/", kOnWindows ? "" : "/");
    return kOnWindows ? replace_all(own, "%3A/", ":/") : own;
  };
  const auto place = [&](const std::string& name) { return path_from(step.current_folder, name); };
  Strings folders = filtered(mapped(include_folders_in(step.arguments), place), [&](auto& folder) {
    return !folder.starts_with(own_headers_) && !is_inside(folder, step.folder) &&
           !is_inside(folder + "/", kit_.include_folder) && !is_system_folder(folder);
  });
  FileGatherer gatherer(folders, "");
  gatherer.add_source(source, source.path.empty() ? step.beside : step.current_folder,
                      step.arguments);
  LocalFiles copies = gatherer.found;

  const auto to_hip = [&](std::string text, bool wholly) {
    text.erase(0, text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    if (wholly || !contains_any(text, {"__HIP", "USE_ROCM", "hip/hip_"})) {
      const std::string hip = torch_root_.empty() && !kit_.hipify_perl.empty()
                                  ? through_perl(text, step)
                                  : names(step.is_lean, step.probes).translate(text);
      text = wholly ? hip : with_conditionals_of(text, hip);
    }
    return with_includes_moved(std::move(text), gatherer.found.files, mirror);
  };
  const std::set<std::string> included = included_names(source, copies.files);
  for (auto& [path, text] : copies.files) {
    if (included.contains(base_name(path))) {
      const bool is_source = !source.path.empty() && path == real_path(source.path);
      text =
          "#line 1 " + c_literal(path) + "\n" + to_hip(text, is_source || torch_translates(path));
    }
  }
  copies.lay_out(mirror);
  if (source.path.empty()) {
    write_file(step.input, to_hip(source.whole_text(), true));
  } else {
    step.input = place_under(mirror, step.input);
  }

  const auto in_mirror = [&](const std::string& path) {
    const bool is_copied = has_item(folders, path) || copies.files.contains(real_path(path));
    return is_copied ? place_under(mirror, path) : path;
  };
  step.arguments = with_paths_changed(step.arguments, step.current_folder, in_mirror);
  // A header whose name is pasted together by a macro is read as it is, as with torch.
  append(folders, source.path.empty() ? Strings() : Strings{parent_of(source.path)});
  append(folders, step.beside.empty() ? Strings() : Strings{step.beside});
  for (const std::string& folder : folders) {
    append(step.arguments, {"-idirafter", folder});
  }
  step.beside = step.beside.empty() ? "" : place_under(mirror, step.beside);
}

}  // namespace torchwick
