#include "engine/spec/gpu_choice.h"

#include "support/error.h"
#include "support/machine.h"
#include "toolchain/architectures.h"
#include "toolchain/flags.h"
#include "toolchain/hip_flags.h"
#include "toolchain/rocm_kit.h"

namespace torchwick {
namespace {

// CUDA source serves two makers. What was said for this build counts first, then the torch that
// will run it, and then what is said for the machine and the project.
bool is_for_amd(const Spec& spec, const TorchInstall& torch, const Environment& environment) {
  const auto is_hip = [](const Source& source) { return source.name.ends_with(".hip"); };
  const Strings named = split(lower_case(spec.arch.value_or("")), "; ,\t\r\n\"'");
  if (std::ranges::any_of(spec.sources, is_hip) ||
      std::ranges::any_of(named, is_amd_architecture)) {
    return true;
  }
  if (!named.empty() && named != Strings{"native"}) {
    return false;
  }
  if (std::ranges::any_of(amd_architectures_in(spec.device_flags), is_amd_architecture) ||
      !torch.hip.empty()) {
    return true;
  }
  if (!torch.cuda.empty() || !trim(environment.get("TORCH_CUDA_ARCH_LIST")).empty()) {
    return false;
  }
  if (!named.empty()) {
    return !amd_gpus().empty() && visible_gpus().empty();
  }
  return !trim(environment.get("PYTORCH_ROCM_ARCH")).empty() ||
         (!project_architectures(spec, Gpu::kHip).empty() &&
          project_architectures(spec, Gpu::kCuda).empty());
}

// Only a flag of one word can be kept from the device's part.
bool changes_code(const std::string& flag) {
  return flag.size() > 2 && starts_with_any(flag, {"-D", "-U", "-O", "-f", "-m"}) &&
         !starts_with_any(flag, {"-DPy_LIMITED_API", "-fsycl", "-fopenmp", "-mllvm"});
}

// Intel's names are not listed anywhere, so they are what is left.
Gpu maker_of(const std::string& entry) {
  if (is_amd_architecture(lower_case(trim(entry)))) {
    return Gpu::kHip;
  }
  try {
    parse_architectures(entry, "", CudaKit(), [] { return std::vector{90}; });
    return Gpu::kCuda;
  } catch (const UsageError&) {
    return entry == "all" ? Gpu::kCuda : Gpu::kSycl;
  }
}

void translate_for_hip(Spec& spec, bool keeps_cuda_macros, const Strings& common) {
  const auto translate = [&](Strings& flags) {
    HipFlags translated = flags_for_hip(flags, keeps_cuda_macros, common);
    flags = std::move(translated.flags);
    append(spec.flag_changes, translated.changes);
  };
  translate(spec.device_flags);
  for (Source& source : spec.sources) {
    if (source.is_device) {
      translate(source.flags);
    }
  }
}

bool is_wanted(const std::optional<bool>& stated, bool has_source, const std::string& argument,
               const std::string& language) {
  if (has_source && !stated.value_or(true)) {
    throw UsageError(argument + " is False, but there is " + language + " source; leave " +
                     argument + " out, or leave that source out");
  }
  return stated.value_or(has_source);
}

}  // namespace

Gpu choose_gpu(const Request& request, const Spec& spec, const TorchInstall& torch,
               const Environment& environment) {
  const auto has_source = [&](bool is_sycl) {
    return std::ranges::any_of(spec.sources, [&](const Source& source) {
      return source.is_device && source.name.ends_with(".sycl") == is_sycl;
    });
  };
  const bool with_cuda = is_wanted(request.with_cuda, has_source(false), "with_cuda", "CUDA");
  const bool with_sycl = is_wanted(request.with_sycl, has_source(true), "with_sycl", "SYCL");
  if (with_cuda && with_sycl) {
    throw UsageError(spec.name + " has both SYCL and CUDA or HIP; build an extension for each");
  }
  if (!with_cuda) {
    return with_sycl ? Gpu::kSycl : Gpu::kNone;
  }
  return is_for_amd(spec, torch, environment) ? Gpu::kHip : Gpu::kCuda;
}

std::string architectures_for(Gpu gpu, const std::string& list) {
  Strings entries = split(list, ";");
  std::erase_if(entries, [&](const std::string& entry) {
    if (gpu == Gpu::kSycl) {
      return maker_of(entry) != gpu;
    }
    return entry != "native" && is_amd_architecture(lower_case(trim(entry))) != (gpu == Gpu::kHip);
  });
  return join(entries, ";");
}

std::string project_architectures(const Spec& spec, Gpu gpu) {
  return architectures_for(gpu, spec.default_arch);
}

void settle_jit_device_flags(Spec& spec) {
  if (spec.gpu == Gpu::kSycl) {
    spec.device_flags = concat({spec.cflags, spec.device_flags});
  } else if (spec.gpu == Gpu::kHip) {
    translate_for_hip(spec, true, {});
    // torch passes a standard of its own after these.
    spec.device_flags =
        concat({{"-DWITH_HIP"}, without_options(spec.cflags, {"-std"}), spec.device_flags});
    spec.hipified_folders = concat({spec.include_folders, {spec.build_folder}});
    spec.hipified_endings = {".cuh", ".h", ".hpp"};
  }
}

void settle_package_device_flags(Spec& spec, const Strings& common, const TorchInstall& torch) {
  if (spec.gpu == Gpu::kNone && !torch.hip.empty()) {
    spec.cflags = concat({rocm_macros(), spec.cflags});
  } else if (spec.gpu == Gpu::kSycl) {
    Strings first;
    for (const std::string& flag : spec.cflags) {
      // torch gives a package's C++ flags to the host's part alone.
      if (changes_code(flag) && !has_item(common, flag)) {
        first.emplace_back("-Xarch_host");
      }
      first.push_back(flag);
    }
    spec.device_flags = concat({first, spec.device_flags});
  } else if (spec.gpu == Gpu::kHip) {
    translate_for_hip(spec, false, common);
    spec.hipified_folders = {spec.project_folder};
    spec.hipified_endings = {".cuh", ".h", ".hpp", ".cu", ".c", ".cc", ".cpp", ".in"};
  }
}

}  // namespace torchwick
