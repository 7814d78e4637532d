// The bounds of an element type, and of 32-bit indexing, as kernels ask for them.
#pragma once

#include <torchwick_lean/aten.h>

namespace at {
inline namespace torchwick_v1 {

template <class T>
struct numeric_limits {
  using Limits = std::numeric_limits<T>;
  C10_HOST_DEVICE static T lowest() { return Limits::lowest(); }
  C10_HOST_DEVICE static T max() { return Limits::max(); }
  C10_HOST_DEVICE static T lower_bound() {
    if constexpr (Limits::has_infinity) {
      return -Limits::infinity();
    } else {
      return lowest();
    }
  }
  C10_HOST_DEVICE static T upper_bound() {
    return Limits::has_infinity ? Limits::infinity() : max();
  }
};

}  // namespace torchwick_v1
}  // namespace at

namespace at::native {
inline namespace torchwick_v1 {
inline bool canUse32BitIndexMath(const Tensor& tensor, int64_t limit = INT32_MAX) {
  int64_t fits = 0;
  torchwick::lean::check(torchwick::lean::runtime()->tensor_property(
      tensor.torchwick_handle(), TW_FITS_32_BITS, limit, &fits));
  return fits != 0;
}
}  // namespace torchwick_v1
}  // namespace at::native

namespace at::cuda::detail {
using at::native::canUse32BitIndexMath;
}
