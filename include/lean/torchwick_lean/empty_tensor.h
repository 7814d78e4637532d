// at::detail::empty_cuda and its kin, which allocate without torch's dispatcher.
#pragma once

#include <torchwick_lean/aten_table.h>

namespace torchwick::lean {

// `strides` may be TW_NONE. Only the CPU's functions pass over another kind of device in silence.
inline Tensor empty_on(c10::DeviceType type, c10::IntArrayRef sizes, const tw_value& strides,
                       const c10::TensorOptions& options) {
  TORCH_CHECK(type == c10::kCPU || options.device().type() == type, "expected a ", type,
              " device, but got ", options.device());
  const tw_value device = type == c10::kCPU ? argument(c10::Device(type)) : options.device_;
  if (strides.tag != TW_NONE) {
    TORCHWICK_CALL_UNSEEN("empty_strided", "T", argument(sizes), strides, options.dtype_,
                          make_value(TW_NONE), device, options.pinned_memory_);
    return results.tensor();
  }
  TORCHWICK_CALL_UNSEEN("empty.memory_format", "T", argument(sizes), options.dtype_,
                        make_value(TW_NONE), device, options.pinned_memory_,
                        options.memory_format_);
  return results.tensor();
}

inline c10::TensorOptions gathered(Maybe<c10::ScalarType> type, Maybe<c10::Device> device,
                                   Maybe<bool> pinned) {
  return c10::TensorOptions().dtype(type).device(device).pinned_memory(pinned);
}

}  // namespace torchwick::lean

namespace at::detail {
inline namespace torchwick_v1 {

#define TORCHWICK_MAYBE(T) ::torchwick::lean::Maybe<T>
#define TORCHWICK_EMPTY(place, type)                                                              \
  inline Tensor empty_##place(IntArrayRef sizes, const TensorOptions& options) {                  \
    return torchwick::lean::empty_on(type, sizes, {}, options);                                   \
  }                                                                                               \
  inline Tensor empty_##place(IntArrayRef sizes, TORCHWICK_MAYBE(ScalarType) dtype,               \
                              TORCHWICK_MAYBE(Layout), TORCHWICK_MAYBE(Device) device,            \
                              TORCHWICK_MAYBE(bool) pinned,                                       \
                              TORCHWICK_MAYBE(MemoryFormat) format) {                             \
    return empty_##place(sizes,                                                                   \
                         torchwick::lean::gathered(dtype, device, pinned).memory_format(format)); \
  }                                                                                               \
  inline Tensor empty_strided_##place(IntArrayRef sizes, IntArrayRef strides,                     \
                                      const TensorOptions& options) {                             \
    return torchwick::lean::empty_on(type, sizes, torchwick::lean::argument(strides), options);   \
  }                                                                                               \
  inline Tensor empty_strided_##place(                                                            \
      IntArrayRef sizes, IntArrayRef strides, TORCHWICK_MAYBE(ScalarType) dtype,                  \
      TORCHWICK_MAYBE(Layout), TORCHWICK_MAYBE(Device) device, TORCHWICK_MAYBE(bool) pinned) {    \
    return empty_strided_##place(sizes, strides,                                                  \
                                 torchwick::lean::gathered(dtype, device, pinned));               \
  }
TORCHWICK_EMPTY(cpu, kCPU)
TORCHWICK_EMPTY(cuda, kCUDA)

inline Tensor empty_cpu(IntArrayRef sizes, ScalarType dtype, bool pinned = false,
                        TORCHWICK_MAYBE(MemoryFormat) format = std::nullopt) {
  return empty_cpu(sizes, dtype, std::nullopt, std::nullopt, pinned, format);
}
inline Tensor empty_strided_cpu(IntArrayRef sizes, IntArrayRef strides, ScalarType dtype,
                                bool pinned = false) {
  return empty_strided_cpu(sizes, strides, dtype, std::nullopt, std::nullopt, pinned);
}
inline Tensor empty_cuda(IntArrayRef sizes, ScalarType dtype, std::optional<Device> device,
                         TORCHWICK_MAYBE(MemoryFormat) format) {
  return empty_cuda(sizes, dtype, std::nullopt, device, std::nullopt, format);
}
inline Tensor empty_strided_cuda(IntArrayRef sizes, IntArrayRef strides, ScalarType dtype,
                                 std::optional<Device> device) {
  return empty_strided_cuda(sizes, strides, dtype, std::nullopt, device, std::nullopt);
}
#undef TORCHWICK_EMPTY
#undef TORCHWICK_MAYBE

}  // namespace torchwick_v1
}  // namespace at::detail
