// The casters of torch's own types, for bound functions and for operators' kernels.
#pragma once

#include <torchwick_lean/binding.h>
#include <torchwick_lean/call.h>
#include <torchwick_lean/stl_casters.h>

namespace torchwick::lean {

template <int32_t Tag, class T>
struct PlainCaster {
  static constexpr tw_type type = {Tag, 0, 0, 0, nullptr};
  static T read(const tw_value& value) { return static_cast<T>(value.i); }
  static void add(tw_result result, const T& item) { add_value(result, argument(item)); }
};

template <>
struct Caster<Tensor> {
  static constexpr tw_type type = {TW_TENSOR, 0, 0, 0, nullptr};
  TORCHWICK_INLINE static Tensor read(const tw_value& value) {
    return Tensor::torchwick_share(value.tensor);
  }
  static void add(tw_result result, const Tensor& tensor) { add_value(result, argument(tensor)); }
};

#ifdef TORCHWICK_BORROWS_ARGUMENTS
template <>
struct Argument<Tensor> {
  using Type = Tensor;
  TORCHWICK_INLINE explicit Argument(const tw_value& value) : handle(value.tensor) {}
  TORCHWICK_INLINE Tensor pass() const { return Tensor::torchwick_borrow(handle); }
  tw_tensor handle;
};

template <class Parameter>
struct Argument<Parameter, Tensor> {
  using Type = Tensor;
  TORCHWICK_INLINE explicit Argument(const tw_value& given)
      : value(Tensor::torchwick_borrow(given.tensor)) {}
  TORCHWICK_INLINE Parameter&& pass() { return static_cast<Parameter&&>(value); }
  Tensor value;
};
#endif

// Partial specialisations, so that a build which binds none of these instantiates nothing.
template <class T, class Wanted>
using IfSame = std::enable_if_t<std::is_same_v<T, Wanted>>;

template <class T>
struct Caster<T, IfSame<T, c10::ScalarType>> : PlainCaster<TW_DTYPE, T> {};
template <class T>
struct Caster<T, IfSame<T, c10::MemoryFormat>> : PlainCaster<TW_MEMORY_FORMAT, T> {};
template <class T>
struct Caster<T, IfSame<T, c10::Layout>> : PlainCaster<TW_LAYOUT, T> {};
template <class T>
struct Caster<T, IfSame<T, c10::Scalar>> : PlainCaster<TW_SCALAR, T> {
  static T read(const tw_value& value) { return T(value); }
};
template <class T>
struct Caster<T, IfSame<T, c10::Device>> : PlainCaster<TW_DEVICE, T> {
  static T read(const tw_value& value) {
    return {static_cast<c10::DeviceType>(value.i), static_cast<c10::DeviceIndex>(value.size)};
  }
};
template <class T>
struct Caster<T, IfSame<T, at::Generator>> : PlainCaster<TW_GENERATOR, T> {
  static T read(const tw_value& value) { return T::torchwick_share(value.p); }
};
template <class T>
struct Caster<c10::complex<T>> : PlainCaster<TW_COMPLEX, c10::Scalar> {
  static c10::complex<T> read(const tw_value& value) {
    return {static_cast<T>(value.d), static_cast<T>(value.imaginary)};
  }
};

// An argument only. Python can give only the list of integers.
template <class T>
struct Caster<c10::ArrayRef<T>> {
  static_assert(std::is_same_v<T, int64_t> || std::is_same_v<T, Tensor> ||
                    std::is_same_v<T, double>,
                "this ArrayRef needs torch's own headers");
  static constexpr int32_t kOther = std::is_same_v<T, Tensor> ? TW_TENSORS : TW_DOUBLES;
  static constexpr tw_type type = {std::is_same_v<T, int64_t> ? int32_t{TW_INTS} : kOther, 0, 0, 0,
                                   nullptr};
  static c10::ArrayRef<T> read(const tw_value& value) {
    return {static_cast<const T*>(value.p), static_cast<size_t>(value.size)};
  }
};

}  // namespace torchwick::lean
