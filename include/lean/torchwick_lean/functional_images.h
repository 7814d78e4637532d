// The functions of torch::nn::functional that rearrange or sample images.
#pragma once

#include <torchwick_lean/functional.h>

namespace torch::nn::functional {
inline namespace torchwick_v1 {

struct GridSampleFuncOptions {
  // In the order of the numbers that the operator takes.
  using mode_t =
      torchwick::lean::OneOf<enumtype::kBilinear, enumtype::kNearest, enumtype::kBicubic>;
  using padding_mode_t =
      torchwick::lean::OneOf<enumtype::kZeros, enumtype::kBorder, enumtype::kReflection>;

  TORCHWICK_OPTION(mode, mode_t) = kBilinear;
  TORCHWICK_OPTION(padding_mode, padding_mode_t) = kZeros;
  TORCHWICK_OPTION(align_corners, std::optional<bool>);
};
inline Tensor grid_sample(const Tensor& input, const Tensor& grid,
                          const GridSampleFuncOptions& options = {}) {
  if (!options.align_corners_) {
    TORCH_WARN(
        "Default grid_sample and affine_grid behavior has changed to align_corners=False since "
        "1.3.0. Please specify align_corners=True if the old behavior is desired. See the "
        "documentation of grid_sample for details.")
  }
  return TORCHWICK_TENSOR("grid_sampler", input, grid, options.mode_.position,
                          options.padding_mode_.position, options.align_corners_.value_or(false));
}

struct UnfoldFuncOptions {
  UnfoldFuncOptions(ExpandingArray<2> kernel) : kernel_size_(kernel) {}
  TORCHWICK_OPTION(kernel_size, ExpandingArray<2>);
  TORCHWICK_OPTION(dilation, ExpandingArray<2>) = 1;
  TORCHWICK_OPTION(padding, ExpandingArray<2>) = 0;
  TORCHWICK_OPTION(stride, ExpandingArray<2>) = 1;
};
inline Tensor unfold(const Tensor& input, const UnfoldFuncOptions& options) {
  TORCH_CHECK(input.dim() == 4, "Input Error: Only 4D input Tensors are supported (got ",
              input.dim(), "D)");
  return TORCHWICK_TENSOR("im2col", input, options.kernel_size_, options.dilation_,
                          options.padding_, options.stride_);
}

struct FoldFuncOptions {
  FoldFuncOptions(ExpandingArray<2> size, ExpandingArray<2> kernel)
      : output_size_(size), kernel_size_(kernel) {}
  TORCHWICK_OPTION(output_size, ExpandingArray<2>);
  TORCHWICK_OPTION(kernel_size, ExpandingArray<2>);
  TORCHWICK_OPTION(dilation, ExpandingArray<2>) = 1;
  TORCHWICK_OPTION(padding, ExpandingArray<2>) = 0;
  TORCHWICK_OPTION(stride, ExpandingArray<2>) = 1;
};
inline Tensor fold(const Tensor& input, const FoldFuncOptions& options) {
  TORCH_CHECK(input.dim() == 2 || input.dim() == 3,
              "Input Error: Only unbatched (2D) or batched (3D) input Tensors are supported (got ",
              input.dim(), "D)");
  return TORCHWICK_TENSOR("col2im", input, options.output_size_, options.kernel_size_,
                          options.dilation_, options.padding_, options.stride_);
}

struct PixelShuffleFuncOptions {
  PixelShuffleFuncOptions(int64_t factor) : upscale_factor_(factor) {}
  TORCHWICK_OPTION(upscale_factor, int64_t);
};
inline Tensor pixel_shuffle(const Tensor& input, const PixelShuffleFuncOptions& options) {
  return TORCHWICK_TENSOR("pixel_shuffle", input, options.upscale_factor_);
}

struct PixelUnshuffleFuncOptions {
  PixelUnshuffleFuncOptions(int64_t factor) : downscale_factor_(factor) {}
  TORCHWICK_OPTION(downscale_factor, int64_t);
};
inline Tensor pixel_unshuffle(const Tensor& input, const PixelUnshuffleFuncOptions& options) {
  return TORCHWICK_TENSOR("pixel_unshuffle", input, options.downscale_factor_);
}

}  // namespace torchwick_v1
}  // namespace torch::nn::functional
