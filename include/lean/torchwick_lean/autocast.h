// at::autocast, for the kernels that an operator has under the Autocast keys.
#pragma once

#include <torchwick_lean/excluded_keys.h>
#include <torchwick_lean/tensor.h>

#include <vector>

namespace torchwick::lean {

inline int64_t autocast(tw_autocast_action action, c10::DeviceType device = c10::kCPU,
                        int64_t argument = 0) {
  int64_t result = 0;
  check(operators().autocast(action, static_cast<int32_t>(device), argument, &result));
  return result;
}

}  // namespace torchwick::lean

namespace at::autocast {
inline namespace torchwick_v1 {

inline bool is_autocast_enabled(DeviceType device) {
  return torchwick::lean::autocast(TW_AUTOCAST_ENABLED, device) != 0;
}
inline void set_autocast_enabled(DeviceType device, bool enabled) {
  torchwick::lean::autocast(TW_AUTOCAST_SET_ENABLED, device, enabled);
}
inline ScalarType get_autocast_dtype(DeviceType device) {
  return static_cast<ScalarType>(torchwick::lean::autocast(TW_AUTOCAST_DTYPE, device));
}
inline void set_autocast_dtype(DeviceType device, ScalarType type) {
  torchwick::lean::autocast(TW_AUTOCAST_SET_DTYPE, device, static_cast<int64_t>(type));
}
inline bool is_autocast_cache_enabled() {
  return torchwick::lean::autocast(TW_AUTOCAST_CACHES) != 0;
}
inline void set_autocast_cache_enabled(bool enabled) {
  torchwick::lean::autocast(TW_AUTOCAST_SET_CACHES, kCPU, enabled);
}
inline void clear_cache() { torchwick::lean::autocast(TW_AUTOCAST_CLEAR); }
inline int increment_nesting() {
  return static_cast<int>(torchwick::lean::autocast(TW_AUTOCAST_NEST));
}
inline int decrement_nesting() {
  return static_cast<int>(torchwick::lean::autocast(TW_AUTOCAST_UNNEST));
}

inline Tensor cached_cast(ScalarType type, const Tensor& tensor, DeviceType device = kCUDA) {
  tw_tensor result = nullptr;
  torchwick::lean::check(torchwick::lean::operators().cached_cast(
      static_cast<int32_t>(type), tensor.torchwick_handle(), static_cast<int32_t>(device),
      &result));
  return Tensor::torchwick_adopt(result);
}

// As in torch, any other type is passed on as it is, a vector of tensors included.
template <class T>
auto cached_cast(ScalarType type, const T& item, DeviceType device = kCUDA) {
  if constexpr (std::is_same_v<T, std::optional<Tensor>>) {
    return item ? T(cached_cast(type, *item, device)) : T();
  } else if constexpr (std::is_same_v<T, TensorList>) {
    std::vector<Tensor> list;
    list.reserve(item.size());
    for (const Tensor& tensor : item) {
      list.push_back(cached_cast(type, tensor, device));
    }
    return list;
  } else {
    return item;
  }
}

}  // namespace torchwick_v1
}  // namespace at::autocast
