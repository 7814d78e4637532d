// Scalar: a number that remembers whether it is a bool, an integer or a float.
#pragma once

#include <torchwick_lean/scalar_type.h>

namespace c10 {
inline namespace torchwick_v1 {

class Scalar {
  template <class T>
  static constexpr bool is_reduced = std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;

 public:
  Scalar() : value_(torchwick::lean::make_value(TW_INT)) {}
  explicit Scalar(const tw_value& value) : value_(value) {}
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  Scalar(T number) : value_(torchwick::lean::make_number(number)) {}
  template <class T, std::enable_if_t<std::is_enum_v<T> && std::is_convertible_v<T, int>, int> = 0>
  Scalar(T number) : Scalar(+number) {}
  template <class T, std::enable_if_t<is_reduced<T>, int> = 0>
  Scalar(T number) : Scalar(static_cast<float>(number)) {}

  template <class T>
  T to() const {
    T number;
    torchwick::lean::check(torchwick::lean::runtime()->scalar_cast(
        &value_, static_cast<int32_t>(CppTypeToScalarType<T>::value), &number));
    return number;
  }
  float toFloat() const { return to<float>(); }
  double toDouble() const { return to<double>(); }
  int toInt() const { return to<int>(); }
  int64_t toLong() const { return to<int64_t>(); }
  bool toBool() const { return to<bool>(); }

  bool isFloatingPoint() const { return value_.tag == TW_DOUBLE; }
  bool isComplex() const { return value_.tag == TW_COMPLEX; }
  bool isBoolean() const { return value_.tag == TW_BOOL; }
  bool isIntegral(bool include_bool) const {
    return value_.tag == TW_INT || value_.tag == TW_UINT || (include_bool && isBoolean());
  }

  const tw_value& torchwick_value() const { return value_; }

 private:
  tw_value value_;
};

}  // namespace torchwick_v1
}  // namespace c10
