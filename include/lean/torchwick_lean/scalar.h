// Scalar: a number that remembers whether it is a bool, an integer, a float or complex.
#pragma once

#include <torchwick/abi_operators.h>
#include <torchwick_lean/scalar_type.h>

#ifdef TORCHWICK_USES_SYMBOLIC
#include <torchwick_lean/symbolic.h>
#endif

namespace c10 {
inline namespace torchwick_v1 {

class Scalar {
  template <class T>
  using IfReduced = decltype(T::from_bits());

 public:
  Scalar() : value_(torchwick::lean::make_value(TW_INT)) {}
  explicit Scalar(const tw_value& value) : value_(value) {}
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  Scalar(T number) : value_(torchwick::lean::make_number(number)) {}
  template <class T, std::enable_if_t<std::is_enum_v<T> && std::is_convertible_v<T, int>, int> = 0>
  Scalar(T number) : Scalar(+number) {}
  template <class T, IfReduced<T>* = nullptr>
  Scalar(T number) : Scalar(static_cast<float>(number)) {}
  template <class T>
  Scalar(const complex<T>& number) : Scalar(static_cast<double>(number.real())) {
    value_.tag = TW_COMPLEX;
    value_.imaginary = number.imag();
  }

#ifdef TORCHWICK_USES_SYMBOLIC
  Scalar(const SymInt& number) : Scalar(torchwick_holding(number.operand())) {}
  Scalar(const SymFloat& number) : Scalar(torchwick_holding(number.torchwick_argument())) {}
  Scalar(const SymBool& flag) : Scalar(torchwick_holding(flag.torchwick_argument())) {}
  SymInt toSymInt() const { return isSymInt() ? symbol<SymInt>() : SymInt(toLong()); }
  SymFloat toSymFloat() const { return isSymFloat() ? symbol<SymFloat>() : SymFloat(toDouble()); }
  SymBool toSymBool() const { return isSymBool() ? symbol<SymBool>() : SymBool(toBool()); }
#endif
  // A Scalar counts no references, so a symbol in one is kept for good.
  static Scalar torchwick_holding(const tw_value& value) {
    if (value.tag >= TW_SYMINT) {
      torchwick_table->operators->handle_retain(value.p);
    }
    return Scalar(value);
  }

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
#define TORCHWICK_CONVERSION(Type, name) \
  template <class T = Type>              \
  T to##name() const {                   \
    return to<T>();                      \
  }
  TORCHWICK_CONVERSION(uint8_t, Byte)
  TORCHWICK_CONVERSION(int8_t, Char)
  TORCHWICK_CONVERSION(int16_t, Short)
  TORCHWICK_CONVERSION(Half, Half)
  TORCHWICK_CONVERSION(BFloat16, BFloat16)
  TORCHWICK_CONVERSION(complex<float>, ComplexFloat)
  TORCHWICK_CONVERSION(complex<double>, ComplexDouble)
#undef TORCHWICK_CONVERSION

  bool isFloatingPoint() const { return value_.tag == TW_DOUBLE || isSymFloat(); }
  bool isComplex() const { return value_.tag == TW_COMPLEX; }
  bool isBoolean() const { return value_.tag == TW_BOOL || isSymBool(); }
  bool isSymInt() const { return value_.tag == TW_SYMINT; }
  bool isSymFloat() const { return value_.tag == TW_SYMFLOAT; }
  bool isSymBool() const { return value_.tag == TW_SYMBOOL; }
  bool isSymbolic() const { return value_.tag >= TW_SYMINT; }
  bool isIntegral(bool include_bool) const {
    return value_.tag == TW_INT || value_.tag == TW_UINT || isSymInt() ||
           (include_bool && isBoolean());
  }

  ScalarType type() const {
    if (isIntegral(false)) {
      return value_.tag == TW_UINT ? kUInt64 : kLong;
    }
    if (isBoolean()) {
      return kBool;
    }
    return isComplex() ? kComplexDouble : kDouble;
  }

  const tw_value& torchwick_value() const { return value_; }

 private:
#ifdef TORCHWICK_USES_SYMBOLIC
  template <class T>
  T symbol() const {
    return {torchwick::lean::AdoptSymbol(), torchwick::lean::SymbolicValue::shared(value_)};
  }
#endif

  tw_value value_;
};

template <class T, std::enable_if_t<std::is_same_v<T, Scalar>, int> = 0>
tw_value torchwick_printed(const T& number) {
  return torchwick::lean::make_span(TW_SCALAR, &number.torchwick_value(), 0);
}

#ifdef TORCHWICK_USES_STREAMS
template <class T, std::enable_if_t<std::is_same_v<T, Scalar>, int> = 0>
std::ostream& operator<<(std::ostream& stream, const T& number) {
  const tw_value& value = number.torchwick_value();
  if (number.isSymInt()) {
    return stream << torchwick::lean::to_text(&value, 1);
  }
  if (number.isComplex()) {
    // As std::complex does, so that the width is that of the whole.
    std::ostringstream whole;
    whole.copyfmt(stream);
    whole.width(0);
    whole << '(' << value.d << ',' << value.imaginary << ')';
    return stream << whole.str();
  }
  if (number.isBoolean()) {
    return stream << (number.toBool() ? "true" : "false");
  }
  return number.isFloatingPoint() ? stream << number.toDouble() : stream << number.toLong();
}
#endif

}  // namespace torchwick_v1
}  // namespace c10
