#include "engine/spec/make_spec.h"

#include "engine/spec/gpu_choice.h"
#include "engine/spec/package_rules.h"
#include "engine/spec/placeholders.h"
#include "support/error.h"
#include "toolchain/architectures.h"
#include "toolchain/flags.h"
#include "toolchain/supported.h"

namespace torchwick {
namespace {

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return is_name_character(c) || contains(punctuation, {&c, 1});
  });
}

void check_name(const Request& request) {
  const std::string& name = request.name;
  if (request.is_python_module && (!is_made_of(name, "") || is_digit(name[0]))) {
    throw UsageError(
        "the name \"" + name +
        "\" cannot name a module; use letters, digits and underscores, and start with a letter");
  }
  if (!is_made_of(name, ".+-") || name.starts_with('.') || name.size() > 200) {
    throw UsageError(
        "the name \"" + name +
        "\" cannot name a binary; use up to 200 letters, digits, underscores, dots and dashes");
  }
}

// The variable changes the default, so that it also reaches scripts written for torch.
Headers parse_headers(const std::string& argument, const Environment& environment) {
  const std::string setting = lower_case(trim(environment.get("TORCHWICK_HEADERS")));
  const bool from_variable = argument == "auto" && !setting.empty();
  const std::string& choice = from_variable ? setting : argument;
  if (!is_one_of(choice, {"auto", "lean", "full"})) {
    throw UsageError((from_variable ? "TORCHWICK_HEADERS" : "headers") +
                     (" is \"" + choice + "\"; use auto, lean or full"));
  }
  return choice == "auto" ? Headers::kAuto : choice == "lean" ? Headers::kLean : Headers::kFull;
}

DeviceCode parse_device_code(const std::string& argument, const Environment& environment) {
  const std::string choice =
      argument.empty() ? lower_case(trim(environment.get("TORCHWICK_DEVICE_CODE"))) : argument;
  if (!is_one_of(choice, {"", "ahead", "on-demand"})) {
    throw UsageError((argument.empty() ? "TORCHWICK_DEVICE_CODE" : "device_code") +
                     (" is \"" + choice + "\"; use ahead or on-demand"));
  }
  return choice == "on-demand" ? DeviceCode::kOnDemand : DeviceCode::kAhead;
}

// torch reads the major release from the macro's top byte, and the minor one from the next.
std::string target_flag(const std::string& release) {
  const int64_t minor =
      release.starts_with("2.") ? leading_number(release.substr(2)).value_or(0) : 0;
  if (minor < oldest_stable_torch().minor() || minor > 255 ||
      release != "2." + std::to_string(minor)) {
    throw UsageError("torch_target is \"" + release + "\"; give a release from " +
                     oldest_stable_torch().text() + " on as a string, such as \"2.10\"");
  }
  return "-DTORCH_TARGET_VERSION=0x02" + hex_byte(minor) + "000000000000ULL";
}

std::string bindings_for(const InlineCode& code) {
  if (!code.functions) {
    return "";
  }
  std::string text = std::string("PYBIND11_MODULE(TORCH_EXTENSION_NAME, m") +
                     (code.gil_not_used ? ", pybind11::mod_gil_not_used()" : "") + ") {\n";
  for (const auto& [name, doc] : *code.functions) {
    if (!is_made_of(name, ":<>, ")) {
      throw UsageError("functions has \"" + name + "\", which is not the name of a C++ function");
    }
    text += "m.def(" + c_literal(name) + ", " +
            (code.torch_errors ? "torch::wrap_pybind_function(" + name + ")" : name) + ", " +
            c_literal(doc) + ");\n";
  }
  return text + "}\n";
}

// A compiler skips a byte order mark only at the very start of a file.
std::string joined(Strings texts) {
  for (std::string& text : texts) {
    text.erase(0, text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  }
  return join(texts, "\n") + "\n";
}

std::vector<Source> inline_sources(const InlineCode& code) {
  std::vector<Source> sources = {{"", "main.cpp", joined(code.cpp), false,
                                  code.implicit_headers ? "#include <torch/extension.h>\n" : "",
                                  bindings_for(code)}};
  const auto add_device = [&](const char* name, const Strings& texts, const std::string& headers) {
    if (!texts.empty()) {
      const std::string implicit = "#include <torch/types.h>\n" + headers;
      sources.push_back({"", name, joined(texts), true, code.implicit_headers ? implicit : "", ""});
    }
  };
  add_device("cuda.cu", code.cuda, "#include <cuda.h>\n#include <cuda_runtime.h>\n");
  add_device("sycl.sycl", code.sycl, "#include <sycl/sycl.hpp>\n");
  return sources;
}

Source file_source(const std::string& file) {
  if (contains(file, {"\0", 1})) {
    throw UsageError("a source's path holds a NUL character; remove it");
  }
  if (status_of(file) && !is_file(file)) {
    throw UsageError("the source " + file + " is not a file; list each source file");
  }
  Source source;
  source.text = read_file(file);
  source.name = source.path = real_location(file);
  source.is_device = ends_with_any(file, {".cu", ".cuh", ".hip", ".sycl"});
  if (starts_with_any(source.text, {"\xFF\xFE", "\xFE\xFF"})) {
    throw UsageError("the source " + file +
                     " is saved as UTF-16, which compilers cannot read; save it as UTF-8");
  }
  if (starts_with_any(source.text, {"\177ELF", "!<arch>"})) {
    throw UsageError("the source " + file + " is already compiled; pass it in extra_ldflags");
  }
  return source;
}

void add_commanded_source(const FileCommand& command, Spec& spec) {
  Source& source = spec.sources.emplace_back(file_source(command.file));
  source.is_device = command.is_device;
  source.flags = command.flags;
  source.has_all_flags = true;
  source.is_optional = command.is_optional;
  if (spec.arch) {
    append(spec.replaced_targets, targets_in_flags(source.flags));
    source.flags = without_architectures(source.flags);
  }
}

}  // namespace

Spec make_spec(const Request& request, const TorchInstall& torch, const Environment& environment) {
  if (request.is_python_module && request.is_standalone) {
    throw UsageError(
        "`is_python_module` and `is_standalone` are mutually exclusive; pass "
        "is_python_module=False for a program");
  }
  check_name(request);
  Spec spec;
  static_cast<Options&>(spec) = request;
  spec.headers = parse_headers(request.headers, environment);
  spec.device_code = parse_device_code(request.device_code, environment);
  if (request.code) {
    spec.sources = inline_sources(*request.code);
  }
  for (const std::string& file : request.files) {
    spec.sources.push_back(file_source(file));
  }
  if (spec.sources.empty() && request.commands.empty()) {
    throw UsageError("there are no sources to build; list at least one");
  }

  spec.build_folder = request.build_directory.empty() ? "" : real_path(request.build_directory);
  if (spec.packaging) {
    take_package_settings(spec, *spec.packaging);
  }
  const auto read_flags = [&](const Strings& items, const char* origin) {
    return with_real_folders(spec.packaging ? items : split_flags(items, origin),
                             spec.flag_folder());
  };
  spec.cflags = read_flags(request.cflags, "extra_cflags");
  spec.device_flags = read_flags(request.cuda_flags, "extra_cuda_cflags");
  spec.ldflags = read_flags(request.ldflags, "extra_ldflags");
  for (const auto& commands :
       {request.commands, take_placeholders(spec.ldflags, spec.flag_folder())}) {
    for (const FileCommand& command : commands) {
      add_commanded_source(command, spec);
    }
  }
  spec.gpu = choose_gpu(request, spec, torch, environment);
  if (spec.gpu == Gpu::kSycl) {
    spec.device_flags = read_flags(request.sycl_flags, "extra_sycl_cflags");
  }
  if (!request.torch_target.empty()) {
    const std::string flag = target_flag(request.torch_target);
    spec.cflags.push_back(flag);
    spec.device_flags.push_back(flag);
  }
  spec.include_folders = mapped(request.include_paths, real_path);
  if (spec.packaging) {
    apply_file_rules(spec, spec.packaging->rules);
    settle_package_device_flags(spec, spec.packaging->common_flags, torch);
  } else {
    settle_jit_device_flags(spec);
  }
  return spec;
}

}  // namespace torchwick
