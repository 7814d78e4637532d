// torch::nn::functional::interpolate.
#pragma once

#include <torchwick_lean/functional.h>
#include <torchwick_lean/functional_pooling.h>

#include <string>

namespace torch::nn::functional {
inline namespace torchwick_v1 {

struct InterpolateFuncOptions {
  using mode_t = torchwick::lean::OneOf<enumtype::kNearest, enumtype::kLinear, enumtype::kBilinear,
                                        enumtype::kBicubic, enumtype::kTrilinear, enumtype::kArea,
                                        enumtype::kNearestExact>;

  TORCHWICK_OPTION(size, std::optional<std::vector<int64_t>>);
  TORCHWICK_OPTION(scale_factor, std::optional<std::vector<double>>);
  TORCHWICK_OPTION(mode, mode_t) = kNearest;
  TORCHWICK_OPTION(align_corners, std::optional<bool>);
  TORCHWICK_OPTION(recompute_scale_factor, std::optional<bool>);
  TORCHWICK_OPTION(antialias, bool) = false;

  void torchwick_check(int64_t rank) const {
    const bool blends = mode_.is(kLinear, kBilinear, kBicubic, kTrilinear);
    TORCH_CHECK(!align_corners_ || !mode_.is(kNearest, kArea),
                "align_corners option can only be set with the interpolating modes: linear | "
                "bilinear | bicubic | trilinear");
    if (!align_corners_ && (blends || mode_.is(kNearestExact))) {
      TORCH_WARN(
          "Default upsampling behavior when mode=", mode_.name,
          " is changed to align_corners=False since 0.4.0. Please specify align_corners=True if "
          "the old behavior is desired. See the documentation of nn.Upsample for details.")
    }
    const auto require_known = [&](bool is_known) {
      TORCH_CHECK(is_known, "Input Error: Only 3D, 4D and 5D input Tensors supported (got ", rank,
                  "D) for the modes: nearest | linear | bilinear | bicubic | trilinear (got ",
                  mode_.name, ")");
    };
    require_known(rank >= 3 && rank <= 5);
    TORCH_CHECK(!antialias_ || (rank == 4 && mode_.is(kBilinear, kBicubic)),
                "Anti-alias option is only supported for bilinear and bicubic modes");
    require_known(rank == 4 || !mode_.is(kBicubic));
    const int64_t needed = mode_.is(kLinear) ? 3 : mode_.is(kTrilinear) ? 5 : 4;
    const char* prefix = needed == 3 ? "" : needed == 4 ? "bi" : "tri";
    TORCH_CHECK(!blends || rank == needed, "Got ", rank, "D input, but ", prefix,
                "linear mode needs ", needed, "D input");
  }

  std::vector<int64_t> torchwick_sizes(const Tensor& input) const {
    TORCH_CHECK(size_ || scale_factor_, "either size or scale_factor should be defined");
    TORCH_CHECK(!size_ || !scale_factor_, "only one of size or scale_factor should be defined");
    if (size_) {
      return *size_;
    }
    const IntArrayRef given = input.sizes().slice(2);
    if (scale_factor_->size() != given.size()) {
      std::string factors;
      for (const double factor : *scale_factor_) {
        factors += c10::str(factors.empty() ? "" : ", ", factor);
      }
      AT_ERROR("scale_factor shape must match input shape. Input is ", given.size(),
               "D, scale_factor size is [", factors, "]");
    }
    std::vector<int64_t> sizes;
    bool are_whole = true;
    for (const double factor : *scale_factor_) {
      are_whole = are_whole && std::floor(factor) == factor;
      sizes.push_back(
          static_cast<int64_t>(std::floor(static_cast<double>(given[sizes.size()]) * factor)));
    }
    if (!are_whole && !recompute_scale_factor_) {
      TORCH_WARN(
          "The default behavior for interpolate/upsample with float scale_factor changed in 1.6.0 "
          "to align with other frameworks/libraries, and uses scale_factor directly, instead of "
          "relying on the computed output size. If you wish to keep the old behavior, please set "
          "recompute_scale_factor=True. See the documentation of nn.Upsample for details. ")
    }
    return sizes;
  }
};

#define TORCHWICK_BY_RANK(name)                                                \
  (rank == 3   ? TORCHWICK_TENSOR(name "1d", input, sizes, scale(0))           \
   : rank == 4 ? TORCHWICK_TENSOR(name "2d", input, sizes, scale(0), scale(1)) \
               : TORCHWICK_TENSOR(name "3d", input, sizes, scale(0), scale(1), scale(2)))
#define TORCHWICK_IN_A_PLANE(name)                                                                 \
  (options.antialias_ ? TORCHWICK_TENSOR("_" name "_aa", input, sizes, aligns, scale(0), scale(1)) \
                      : TORCHWICK_TENSOR(name, input, sizes, aligns, scale(0), scale(1)))

inline Tensor interpolate(const Tensor& input, const InterpolateFuncOptions& options = {}) {
  const int64_t rank = input.dim();
  options.torchwick_check(rank);
  const std::vector<int64_t> list = options.torchwick_sizes(input);
  const IntArrayRef sizes = list;
  const bool aligns = options.align_corners_.value_or(false);
  const auto scale = [&](size_t position) {
    const bool is_used = options.scale_factor_ && !options.recompute_scale_factor_.value_or(false);
    return is_used ? std::optional((*options.scale_factor_)[position]) : std::nullopt;
  };
  const InterpolateFuncOptions::mode_t& mode = options.mode_;
  if (mode.is(kArea)) {
    using Line = AdaptivePoolFuncOptions<1>;
    using Plane = AdaptivePoolFuncOptions<2>;
    using Volume = AdaptivePoolFuncOptions<3>;
    return rank == 3   ? functional::adaptive_avg_pool1d(input, Line(sizes))
           : rank == 4 ? functional::adaptive_avg_pool2d(input, Plane(sizes))
                       : functional::adaptive_avg_pool3d(input, Volume(sizes));
  }
  return mode.is(kNearest)        ? TORCHWICK_BY_RANK("upsample_nearest")
         : mode.is(kNearestExact) ? TORCHWICK_BY_RANK("_upsample_nearest_exact")
         : mode.is(kBilinear)     ? TORCHWICK_IN_A_PLANE("upsample_bilinear2d")
         : mode.is(kBicubic)      ? TORCHWICK_IN_A_PLANE("upsample_bicubic2d")
         : mode.is(kLinear) ? TORCHWICK_TENSOR("upsample_linear1d", input, sizes, aligns, scale(0))
                            : TORCHWICK_TENSOR("upsample_trilinear3d", input, sizes, aligns,
                                               scale(0), scale(1), scale(2));
}

#undef TORCHWICK_IN_A_PLANE
#undef TORCHWICK_BY_RANK

}  // namespace torchwick_v1
}  // namespace torch::nn::functional
