// The pooling of torch::nn::functional.
#pragma once

#include <torchwick_lean/functional.h>

#include <tuple>

namespace torch::nn::functional {
inline namespace torchwick_v1 {

template <size_t Count>
struct AvgPoolFuncOptions {
  AvgPoolFuncOptions(ExpandingArray<Count> kernel) : kernel_size_(kernel), stride_(kernel) {}
  TORCHWICK_OPTION(kernel_size, ExpandingArray<Count>);
  TORCHWICK_OPTION(stride, ExpandingArray<Count>);
  TORCHWICK_OPTION(padding, ExpandingArray<Count>) = 0;
  TORCHWICK_OPTION(ceil_mode, bool) = false;
  TORCHWICK_OPTION(count_include_pad, bool) = true;
  TORCHWICK_OPTION(divisor_override, std::optional<int64_t>);
};

template <size_t Count>
struct MaxPoolFuncOptions {
  MaxPoolFuncOptions(ExpandingArray<Count> kernel) : kernel_size_(kernel), stride_(kernel) {}
  TORCHWICK_OPTION(kernel_size, ExpandingArray<Count>);
  TORCHWICK_OPTION(stride, ExpandingArray<Count>);
  TORCHWICK_OPTION(padding, ExpandingArray<Count>) = 0;
  TORCHWICK_OPTION(dilation, ExpandingArray<Count>) = 1;
  TORCHWICK_OPTION(ceil_mode, bool) = false;
};

// A size that is absent is the input's.
template <size_t Count>
struct AdaptivePoolFuncOptions {
  using Sizes = ExpandingArray<Count, std::optional<int64_t>>;

  ExpandingArray<Count> torchwick_sizes(const Tensor& input) const {
    TORCH_CHECK(Count == 1 || input.sizes().size() > Count, "Input dimension should be at least ",
                Count + 1);
    std::vector<int64_t> sizes;
    for (const std::optional<int64_t>& size : ArrayRef<std::optional<int64_t>>(output_size_)) {
      sizes.push_back(size ? *size : input.size(static_cast<int64_t>(sizes.size() - Count)));
    }
    return sizes;
  }

  AdaptivePoolFuncOptions(Sizes sizes) : output_size_(sizes) {}
  TORCHWICK_OPTION(output_size, Sizes);
};

#define TORCHWICK_MAX_POOL(name, returns)                                                          \
  TORCHWICK_RESULTS(name, returns, input, options.kernel_size_, options.stride_, options.padding_, \
                    options.dilation_, options.ceil_mode_)
// What follows `count` ends the arguments of the average, after a comma.
#define TORCHWICK_POOLS(count, ...)                                                              \
  using AvgPool##count##dFuncOptions = AvgPoolFuncOptions<count>;                                \
  using MaxPool##count##dFuncOptions = MaxPoolFuncOptions<count>;                                \
  using AdaptiveAvgPool##count##dFuncOptions = AdaptivePoolFuncOptions<count>;                   \
  using AdaptiveMaxPool##count##dFuncOptions = AdaptivePoolFuncOptions<count>;                   \
  inline Tensor avg_pool##count##d(const Tensor& input,                                          \
                                   const AvgPoolFuncOptions<count>& options) {                   \
    return TORCHWICK_TENSOR("avg_pool" #count "d", input, options.kernel_size_, options.stride_, \
                            options.padding_, options.ceil_mode_,                                \
                            options.count_include_pad_ __VA_ARGS__);                             \
  }                                                                                              \
  inline Tensor max_pool##count##d(const Tensor& input,                                          \
                                   const MaxPoolFuncOptions<count>& options) {                   \
    return TORCHWICK_MAX_POOL("max_pool" #count "d", "T").tensor();                              \
  }                                                                                              \
  inline std::tuple<Tensor, Tensor> max_pool##count##d_with_indices(                             \
      const Tensor& input, const MaxPoolFuncOptions<count>& options) {                           \
    const auto results = TORCHWICK_MAX_POOL("max_pool" #count "d_with_indices", "TT");           \
    return {results.tensor(0), results.tensor(1)};                                               \
  }                                                                                              \
  inline Tensor adaptive_avg_pool##count##d(const Tensor& input,                                 \
                                            const AdaptivePoolFuncOptions<count>& options) {     \
    return TORCHWICK_TENSOR("adaptive_avg_pool" #count "d", input,                               \
                            options.torchwick_sizes(input));                                     \
  }                                                                                              \
  inline std::tuple<Tensor, Tensor> adaptive_max_pool##count##d_with_indices(                    \
      const Tensor& input, const AdaptivePoolFuncOptions<count>& options) {                      \
    const auto results = TORCHWICK_RESULTS("adaptive_max_pool" #count "d", "TT", input,          \
                                           options.torchwick_sizes(input));                      \
    return {results.tensor(0), results.tensor(1)};                                               \
  }                                                                                              \
  inline Tensor adaptive_max_pool##count##d(const Tensor& input,                                 \
                                            const AdaptivePoolFuncOptions<count>& options) {     \
    return std::get<0>(adaptive_max_pool##count##d_with_indices(input, options));                \
  }
TORCHWICK_POOLS(1, )
TORCHWICK_POOLS(2, , options.divisor_override_)
TORCHWICK_POOLS(3, , options.divisor_override_)
#undef TORCHWICK_POOLS
#undef TORCHWICK_MAX_POOL

}  // namespace torchwick_v1
}  // namespace torch::nn::functional
