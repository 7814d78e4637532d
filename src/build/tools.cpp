#include "build/tools.h"

#include "support/hash.h"
#include "support/machine.h"
#include "support/paths.h"
#include "support/shell_words.h"
#include "toolchain/architectures.h"
#include "toolchain/flags.h"
#include "toolchain/launcher.h"

namespace torchwick {
namespace {

void choose_architectures(const Spec& spec, const Strings& flags, const CudaKit& kit,
                          const Host& host, Tools& tools) {
  tools.gpu_targets = targets_in_flags(flags);
  if (std::ranges::count(tools.gpu_targets, "native") != 0) {
    std::erase(tools.gpu_targets, "native");
    append(tools.gpu_targets, visible_gpu_names());
    return;
  }
  if (!tools.gpu_targets.empty()) {
    return;
  }
  const GpuQuery gpus = [&] { return tools.site.gpus ? *tools.site.gpus : visible_gpus(); };
  std::string origin = spec.arch ? "arch" : "TORCH_CUDA_ARCH_LIST";
  std::string list = spec.arch.value_or(std::string(trim(host.environment.get(origin))));
  if (list.empty() && !spec.arch && spec.packaging && !spec.packaging->default_arch.empty()) {
    list = spec.packaging->default_arch;
    origin = "the project's list of architectures";
  } else if (list.empty() && !spec.arch) {
    tools.guessed_architectures = gpus().empty();
    list = tools.guessed_architectures ? kDefaultArchitectures : "native";
    origin = "the default for TORCH_CUDA_ARCH_LIST";
  }
  std::vector<Architecture> architectures = parse_architectures(list, origin, kit, gpus);
  // A project that asked for sm_90a has code that needs it.
  for (Architecture& each : architectures) {
    for (const char* suffix : {"a", "f"}) {
      if (each.suffix.empty() && has_item(spec.replaced_targets, "sm_" + each.code() + suffix)) {
        each = {each.number, suffix, false};
      }
    }
  }
  tools.architecture_flags = architecture_flags(architectures);
  tools.gpu_targets = targets_in_flags(tools.architecture_flags);
}

void find_cuda_tools(const Spec& spec, const Host& host, Tools& tools) {
  const Environment& environment = host.environment;
  const CudaKit& kit = tools.kit.emplace(
      find_cuda_kit({spec.has_cuda_source(), tools.site.python_folders}, tools.torch, host));
  tools.cuda_include_folders = {kit.include_folder};
  if (const std::string folder = environment.get("CUDA_INC_PATH"); !folder.empty()) {
    tools.cuda_include_folders.push_back(real_path(folder));
  }
  for (const char* variable : {"CUDNN_HOME", "CUDNN_PATH"}) {
    if (const std::string folder = environment.get(variable); !folder.empty()) {
      tools.cuda_include_folders.push_back(real_path(folder + "/include"));
    }
  }
  if (!spec.has_cuda_source()) {
    return;
  }
  Strings flags = split_words(environment.get("NVCC_PREPEND_FLAGS"), "NVCC_PREPEND_FLAGS");
  append(flags, spec.cuda_flags);
  append(flags, split_words(environment.get("NVCC_APPEND_FLAGS"), "NVCC_APPEND_FLAGS"));
  flags = with_nested_flags(flags, spec.flag_folder());
  const CudaHost& cuda_host =
      tools.cuda_host.emplace(choose_cuda_host(kit, tools.cxx, flags, host));
  choose_architectures(spec, flags, kit, host, tools);
  tools.nvcc_identity =
      Hasher()
          .add_all({kit.identity, cuda_host.compiler.identity, native_processor(flags)})
          .add_all(tools.gpu_targets)
          .add_all(compiler_variables(environment))
          .finish();
}

}  // namespace

std::string native_processor(const Strings& flags) {
  const bool is_native = std::ranges::any_of(flags, [](const std::string& flag) {
    return contains_any(flag, {"-march=native", "-mtune=native", "-mcpu=native"});
  });
  return is_native ? processor_identity() : "";
}

Tools find_tools(const Spec& spec, const Site& site, const Host& host) {
  Tools tools;
  tools.site = site;
  tools.site.own_headers = real_path(site.own_headers);
  tools.torch = TorchInstall::read(site.torch_root);
  tools.cxx = find_compiler(host);
  tools.launcher = named_launcher(host.environment);
  tools.cxx_identity =
      Hasher()
          .add_all({tools.cxx.identity,
                    native_processor(with_nested_flags(spec.cflags, spec.flag_folder()))})
          .add_all(compiler_variables(host.environment))
          .finish();
  if (spec.with_cuda) {
    find_cuda_tools(spec, host, tools);
  }
  return tools;
}

}  // namespace torchwick
