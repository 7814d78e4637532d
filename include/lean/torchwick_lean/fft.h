// Namespace torch::fft.
#pragma once

#include <torchwick_lean/tensor_operators.h>

namespace torch::fft {
inline namespace torchwick_v1 {

#define TORCHWICK_TRANSFORM(name, Size, Dimensions, ...)                                          \
  inline Tensor name(const Tensor& signal, Size size = std::nullopt,                              \
                     Dimensions dimensions = __VA_ARGS__,                                         \
                     std::optional<torchwick::lean::Text> norm = std::nullopt) {                  \
    TORCHWICK_RETURN_TENSOR("fft_" #name, argument(signal), argument(size), argument(dimensions), \
                            argument(norm));                                                      \
  }
#define TORCHWICK_TRANSFORMS(name, ...)                                    \
  TORCHWICK_TRANSFORM(name, std::optional<int64_t>, int64_t, -1)           \
  TORCHWICK_TRANSFORM(name##2, OptionalIntArrayRef, IntArrayRef, {-2, -1}) \
  TORCHWICK_TRANSFORM(name##n, OptionalIntArrayRef, __VA_ARGS__)
TORCHWICK_TRANSFORMS(fft, OptionalIntArrayRef, std::nullopt)
TORCHWICK_TRANSFORMS(ifft, OptionalIntArrayRef, std::nullopt)
TORCHWICK_TRANSFORMS(rfft, OptionalIntArrayRef, std::nullopt)
TORCHWICK_TRANSFORMS(irfft, OptionalIntArrayRef, std::nullopt)
// Unlike Python's, these take only the last two dimensions unless told otherwise.
TORCHWICK_TRANSFORMS(hfft, IntArrayRef, {-2, -1})
TORCHWICK_TRANSFORMS(ihfft, IntArrayRef, {-2, -1})
#undef TORCHWICK_TRANSFORMS
#undef TORCHWICK_TRANSFORM

#define TORCHWICK_FREQUENCIES(name)                                                          \
  inline Tensor name(int64_t count, double spacing, const TensorOptions& options = {}) {     \
    TORCHWICK_CALL_WITH(TW_CALL_BELOW_AUTOGRAD, "fft_" #name, "T", argument(count),          \
                        argument(spacing), options.dtype_, options.layout_, options.device_, \
                        options.pinned_memory_);                                             \
    return as_variable(results.tensor(), options.requires_grad());                           \
  }                                                                                          \
  inline Tensor name(int64_t count, const TensorOptions& options = {}) {                     \
    return name(count, 1.0, options);                                                        \
  }
TORCHWICK_FREQUENCIES(fftfreq)
TORCHWICK_FREQUENCIES(rfftfreq)
#undef TORCHWICK_FREQUENCIES

inline Tensor fftshift(const Tensor& x, OptionalIntArrayRef dimensions = std::nullopt) {
  TORCHWICK_RETURN_TENSOR("fft_fftshift", argument(x), argument(dimensions));
}
inline Tensor ifftshift(const Tensor& x, OptionalIntArrayRef dimensions = std::nullopt) {
  TORCHWICK_RETURN_TENSOR("fft_ifftshift", argument(x), argument(dimensions));
}

}  // namespace torchwick_v1
}  // namespace torch::fft
