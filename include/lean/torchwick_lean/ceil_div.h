// Division that rounds up. Much source has its own, so this comes only with its own header.
#pragma once

#include <torchwick_lean/base.h>

namespace at {
inline namespace torchwick_v1 {

template <class T, class = std::enable_if_t<std::is_integral_v<T>>>
C10_HOST_DEVICE T ceil_div(T count, T size) {
  return (count + size - 1) / size;
}
template <class T>
C10_HOST_DEVICE T round_up(T count, T size) {
  return ceil_div(count, size) * size;
}

}  // namespace torchwick_v1
}  // namespace at
