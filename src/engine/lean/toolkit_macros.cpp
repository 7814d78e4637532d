#include "engine/lean/toolkit_macros.h"

namespace torchwick {
namespace {

// How much of CUDA one of torch's headers brings in every release. Each has all of the one before.
enum class Reach : uint8_t { kNothing, kDriver, kLibraries, kSolver };

struct Family {
  std::string_view prefix;
  std::string_view header;
  Reach needs;
  bool is_in_all_device_source;  // nvcc reads it with torch's scalar types
};

constexpr Family kFamilies[] = {{"CUDA_VERSION", "cuda.h", Reach::kDriver, false},
                                {"C10_CUDA_CHECK", "", Reach::kDriver, false},
                                {"C10_CUDA_KERNEL_LAUNCH_CHECK", "", Reach::kDriver, false},
                                {"CUBLAS_VER", "cublas_v2.h", Reach::kLibraries, false},
                                {"CUSPARSE_VER", "cusparse.h", Reach::kLibraries, false},
                                {"CUSOLVER_VER", "cusolverDn.h", Reach::kSolver, false},
                                {"__CUDA_FP16_TYPES", "cuda_fp16.h", Reach::kLibraries, true},
                                {"__CUDA_BF16_TYPES", "cuda_bf16.h", Reach::kLibraries, true},
                                {"THRUST_VERSION", "thrust/version.h", Reach::kNothing, true}};

// Nothing if that is not known.
std::optional<Reach> reach_of(std::string_view path) {
  if (is_one_of(path, {"ATen/cuda/CUDAContext.h", "ATen/cuda/CUDAContextLight.h",
                       "ATen/cuda/CUDABlas.h", "ATen/cuda/CUDAUtils.h"})) {
    return Reach::kSolver;
  }
  if (is_one_of(path,
                {"c10/cuda/CUDAException.h", "c10/cuda/CUDAFunctions.h", "c10/cuda/CUDAGuard.h",
                 "c10/cuda/CUDAStream.h", "c10/cuda/CUDACachingAllocator.h"})) {
    return Reach::kDriver;
  }
  const bool is_for_gpu = contains_any(lower_case(path), {"cud", "thc", "hip", "nccl"});
  return is_for_gpu ? std::nullopt : std::optional(Reach::kNothing);
}

// Whether it brings the family, if that is known.
std::optional<bool> brings(std::string_view path, const Family& family, bool is_device) {
  if (is_device && family.is_in_all_device_source) {
    const bool has_scalar_types =
        is_one_of(path, {"ATen/ATen.h", "ATen/Tensor.h", "ATen/core/Tensor.h", "ATen/Dispatch.h",
                         "ATen/cuda/CUDAContext.h", "c10/core/ScalarType.h", "torch/all.h",
                         "torch/extension.h", "torch/library.h", "torch/python.h", "torch/script.h",
                         "torch/torch.h", "torch/types.h"});
    return has_scalar_types ? std::optional(true) : std::nullopt;
  }
  const std::optional<Reach> reach = reach_of(path);
  if (family.needs == Reach::kNothing) {
    return false;
  }
  return reach ? std::optional(*reach >= family.needs) : std::nullopt;
}

}  // namespace

std::optional<ToolkitAnswer> answer_for_toolkit(const Test& test, const ScannedSource& scanned,
                                                const Catalogue& catalogue) {
  const auto* family = std::ranges::find_if(
      kFamilies, [&](const Family& each) { return test.subject.starts_with(each.prefix); });
  if (family == std::end(kFamilies)) {
    return std::nullopt;
  }
  const bool is_device = scanned.source.is_device;
  const std::vector<Include>& includes = scanned.names.includes_in_order;
  // Device source that names it is given its header in any case.
  if (family->header == "cuda.h" && is_device) {
    return ToolkitAnswer();
  }
  ToolkitAnswer answer = {true, std::string(family->header), {}};
  bool is_settled = false;
  for (size_t i = 0; i < includes.size(); ++i) {
    const std::string& name = includes[i].name;
    const bool is_before = i < test.includes_before;
    is_settled |= is_before && (name == family->header || (family->prefix == "THRUST_VERSION" &&
                                                           name.starts_with("thrust/")));
    if (includes[i].is_own || catalogue.header(name).empty()) {
      continue;
    }
    const std::optional<bool> is_brought =
        catalogue.gpu == Gpu::kHip ? std::nullopt : brings(short_name(name), *family, is_device);
    if (is_brought.value_or(false)) {
      add_once(answer.bringers, name);
    }
    is_settled |= is_before && is_brought.value_or(false);
    answer.is_same &= !is_before || is_brought.has_value();
  }
  answer.is_same |= is_settled;
  return answer;
}

}  // namespace torchwick
