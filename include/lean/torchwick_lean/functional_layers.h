// The convolutions and linear layers of torch::nn::functional.
#pragma once

#include <torchwick_lean/functional.h>

namespace torchwick::lean {

// The widths that a convolution pads by, or the name of a rule for them.
template <size_t Count>
struct ConvPadding {
  template <class Widths,
            class = std::enable_if_t<std::is_convertible_v<Widths, torch::ExpandingArray<Count>>>>
  ConvPadding(const Widths& given) : widths(given) {}
  ConvPadding(torch::enumtype::kValid) : rule("valid") {}
  ConvPadding(torch::enumtype::kSame) : rule("same") {}

  torch::ExpandingArray<Count> widths = 0;
  const char* rule = nullptr;
};

}  // namespace torchwick::lean

namespace torch::nn::functional {
inline namespace torchwick_v1 {

template <size_t Count>
struct ConvFuncOptions {
  using padding_t = torchwick::lean::ConvPadding<Count>;

  // As torch's does, this one gives a copy.
  ConvFuncOptions padding(std::initializer_list<int64_t> widths) {
    return padding(IntArrayRef(widths));
  }
  TORCHWICK_OPTION(bias, Tensor);
  TORCHWICK_OPTION(stride, ExpandingArray<Count>) = 1;
  TORCHWICK_OPTION(padding, padding_t) = 0;
  TORCHWICK_OPTION(dilation, ExpandingArray<Count>) = 1;
  TORCHWICK_OPTION(groups, int64_t) = 1;
};

template <size_t Count>
struct ConvTransposeFuncOptions {
  TORCHWICK_OPTION(bias, Tensor);
  TORCHWICK_OPTION(stride, ExpandingArray<Count>) = 1;
  TORCHWICK_OPTION(padding, ExpandingArray<Count>) = 0;
  TORCHWICK_OPTION(output_padding, ExpandingArray<Count>) = 0;
  TORCHWICK_OPTION(groups, int64_t) = 1;
  TORCHWICK_OPTION(dilation, ExpandingArray<Count>) = 1;
};

#define TORCHWICK_CONVOLVE(name, padding)                                        \
  TORCHWICK_TENSOR(name, input, weight, options.bias_, options.stride_, padding, \
                   options.dilation_, options.groups_)
#define TORCHWICK_CONVOLUTIONS(count, overload)                                                 \
  using Conv##count##dFuncOptions = ConvFuncOptions<count>;                                     \
  using ConvTranspose##count##dFuncOptions = ConvTransposeFuncOptions<count>;                   \
  inline Tensor conv##count##d(const Tensor& input, const Tensor& weight,                       \
                               const ConvFuncOptions<count>& options = {}) {                    \
    return options.padding_.rule == nullptr                                                     \
               ? TORCHWICK_CONVOLVE("conv" #count "d", options.padding_.widths)                 \
               : TORCHWICK_CONVOLVE("conv" #count "d.padding",                                  \
                                    torchwick::lean::Text(options.padding_.rule));              \
  }                                                                                             \
  inline Tensor conv_transpose##count##d(const Tensor& input, const Tensor& weight,             \
                                         const ConvTransposeFuncOptions<count>& options = {}) { \
    return TORCHWICK_TENSOR("conv_transpose" #count "d" overload, input, weight, options.bias_, \
                            options.stride_, options.padding_, options.output_padding_,         \
                            options.groups_, options.dilation_);                                \
  }
TORCHWICK_CONVOLUTIONS(1, "")
TORCHWICK_CONVOLUTIONS(2, ".input")
TORCHWICK_CONVOLUTIONS(3, ".input")
#undef TORCHWICK_CONVOLUTIONS
#undef TORCHWICK_CONVOLVE

inline Tensor linear(const Tensor& input, const Tensor& weight, const Tensor& bias = {}) {
  const Tensor transposed = TORCHWICK_TENSOR("t", weight);
  if (bias.defined() && input.dim() == 2) {
    return TORCHWICK_TENSOR("addmm", bias, input, transposed, int64_t{1}, int64_t{1});
  }
  Tensor product = TORCHWICK_TENSOR("matmul", input, transposed);
  return bias.defined() ? product += bias : product;
}
inline Tensor bilinear(const Tensor& a, const Tensor& b, const Tensor& weight,
                       const Tensor& bias = {}) {
  return TORCHWICK_TENSOR("bilinear", a, b, weight, bias);
}
inline Tensor one_hot(const Tensor& classes, int64_t count = -1) {
  return TORCHWICK_TENSOR("one_hot", classes, count);
}

}  // namespace torchwick_v1
}  // namespace torch::nn::functional
