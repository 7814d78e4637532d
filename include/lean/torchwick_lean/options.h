// TensorOptions: the dtype, device and other settings of a tensor that is about to be made.
#pragma once

#include <torchwick_lean/device.h>
#include <torchwick_lean/scalar_type.h>

namespace torchwick::lean {

// A value that may be absent. Each std::optional that a header instantiates costs every build.
template <class T>
struct Maybe {
  Maybe(std::nullopt_t) : value(make_value(TW_NONE)) {}
  Maybe(T item) : value(encode(item)) {}
  template <class U, class = std::enable_if_t<std::is_same_v<U, T>>>
  Maybe(const std::optional<U>& item) : value(item ? encode(*item) : make_value(TW_NONE)) {}
  tw_value value;

 private:
  static tw_value encode(T item) {
    if constexpr (std::is_same_v<T, bool>) {
      return make_value(TW_BOOL, item);
    } else if constexpr (std::is_same_v<T, int64_t>) {
      return make_value(TW_INT, item);
    } else {
      return torchwick_printed(item);
    }
  }
};

}  // namespace torchwick::lean

namespace c10 {
inline namespace torchwick_v1 {

enum class Backend : int;

struct TensorOptions {
  template <class T>
  using Maybe = torchwick::lean::Maybe<T>;

  TensorOptions() = default;
  TensorOptions(Layout layout) : layout_(torchwick_printed(layout)) {}
  TensorOptions(ScalarType type) : dtype_(torchwick_printed(type)) {}
  TensorOptions(caffe2::TypeMeta meta) : TensorOptions(meta.toScalarType()) {}
  TensorOptions(MemoryFormat format) : memory_format_(torchwick_printed(format)) {}
  template <class... Parts, class = std::enable_if_t<std::is_constructible_v<Device, Parts&&...>>>
  TensorOptions(Parts&&... parts) : device_(torchwick_printed(Device(parts...))) {}

  TensorOptions dtype(Maybe<ScalarType> type) const {
    return with(&TensorOptions::dtype_, type.value);
  }
  TensorOptions dtype(caffe2::TypeMeta meta) const { return dtype(meta.toScalarType()); }
  template <class T>
  TensorOptions& dtype() {
    return *this = dtype(CppTypeToScalarType<T>::value);
  }
  TensorOptions device(Maybe<Device> device) const {
    return with(&TensorOptions::device_, device.value);
  }
  template <class... Parts, class = std::enable_if_t<std::is_constructible_v<Device, Parts&&...>>>
  TensorOptions device(Parts&&... parts) const {
    return with(&TensorOptions::device_, torchwick_printed(Device(parts...)));
  }
  TensorOptions device_index(DeviceIndex index) const { return device(kCUDA, index); }
  TensorOptions layout(Maybe<Layout> layout) const {
    return with(&TensorOptions::layout_, layout.value);
  }
  TensorOptions memory_format(Maybe<MemoryFormat> format) const {
    return with(&TensorOptions::memory_format_, format.value);
  }
  TensorOptions requires_grad(Maybe<bool> flag) const {
    return with(&TensorOptions::requires_grad_, flag.value);
  }
  TensorOptions pinned_memory(Maybe<bool> flag) const {
    return with(&TensorOptions::pinned_memory_, flag.value);
  }

  caffe2::TypeMeta dtype() const {
    return has_dtype() ? scalarTypeToTypeMeta(static_cast<ScalarType>(dtype_.i))
                       : get_default_dtype();
  }
  Device device() const {
    return has_device()
               ? Device(static_cast<DeviceType>(device_.i), static_cast<DeviceIndex>(device_.size))
               : Device(kCPU);
  }
  DeviceIndex device_index() const { return device().index(); }
  Layout layout() const { return static_cast<Layout>(layout_.i); }
  bool requires_grad() const { return requires_grad_.i != 0; }
  bool pinned_memory() const { return pinned_memory_.i != 0; }
  bool has_dtype() const { return dtype_.tag != TW_NONE; }
  bool has_device() const { return device_.tag != TW_NONE; }
  bool has_layout() const { return layout_.tag != TW_NONE; }
  bool has_memory_format() const { return memory_format_.tag != TW_NONE; }
#ifdef TORCHWICK_USES_OPTION_FACTS
  bool has_requires_grad() const { return requires_grad_.tag != TW_NONE; }
  bool has_pinned_memory() const { return pinned_memory_.tag != TW_NONE; }
  auto dtype_opt() const { return has_dtype() ? std::optional(dtype()) : std::nullopt; }
  auto device_opt() const { return has_device() ? std::optional(device()) : std::nullopt; }
  auto layout_opt() const { return has_layout() ? std::optional(layout()) : std::nullopt; }
  auto requires_grad_opt() const {
    return has_requires_grad() ? std::optional(requires_grad()) : std::nullopt;
  }
  auto pinned_memory_opt() const {
    return has_pinned_memory() ? std::optional(pinned_memory()) : std::nullopt;
  }
  auto memory_format_opt() const {
    const auto format = static_cast<MemoryFormat>(memory_format_.i);
    return has_memory_format() ? std::optional(format) : std::nullopt;
  }
#endif
#ifdef TORCHWICK_USES_BACKEND
  Backend backend() const;
  bool type_equal(const TensorOptions& other) const;
#endif

  // Operators take these one by one, so they are kept as the runtime wants them.
  tw_value dtype_ = {};
  tw_value layout_ = {};
  tw_value device_ = {};
  tw_value pinned_memory_ = {};
  tw_value memory_format_ = {};
  tw_value requires_grad_ = {};

 private:
  TensorOptions with(tw_value TensorOptions::* field, const tw_value& value) const {
    TensorOptions changed = *this;
    changed.*field = value;
    return changed;
  }
};

// A template, so that nothing is converted just to be printed.
template <class T, std::enable_if_t<std::is_same_v<T, TensorOptions>, int> = 0>
tw_value torchwick_printed(const T& options) {
  return torchwick::lean::make_span(TW_OPTIONS, &options.dtype_, 6);
}

#ifdef TORCHWICK_USES_STREAMS
// As in torch, a width pads only the first label, and the stream goes on printing bools as words.
template <class T, std::enable_if_t<std::is_same_v<T, TensorOptions>, int> = 0>
std::ostream& operator<<(std::ostream& stream, const T& options) {
  const tw_value part = torchwick_printed(options);
  const std::string text = torchwick::lean::to_text(&part, 1);
  const size_t label = text.find('=') + 1;
  return stream << text.substr(0, label) << std::boolalpha << text.substr(label);
}
#endif

inline TensorOptions dtype(ScalarType type) { return type; }
inline TensorOptions dtype(caffe2::TypeMeta meta) { return meta; }
template <class T>
TensorOptions dtype() {
  return CppTypeToScalarType<T>::value;
}
inline TensorOptions device(Device device) { return device; }
inline TensorOptions device_index(DeviceIndex index) { return Device(kCUDA, index); }
inline TensorOptions layout(Layout layout) { return layout; }
inline TensorOptions memory_format(MemoryFormat format) { return format; }
inline TensorOptions requires_grad(bool flag = true) { return TensorOptions().requires_grad(flag); }

}  // namespace torchwick_v1
}  // namespace c10
