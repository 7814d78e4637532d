// Functions of a c10::complex. As in torch, they are in namespace std, and most are global too.
// complex.h includes this.
#pragma once

#define TORCHWICK_COMPLEX_FUNCTIONS(X) \
  X(exp)                               \
  X(log)                               \
  X(log10)                             \
  X(sqrt)                              \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh)

namespace torchwick::lean::complex_math {

template <class T>
using Native = TORCHWICK_COMPLEX_LIBRARY::complex<T>;

#define TORCHWICK_DEFINE(name)                                                          \
  template <class T>                                                                    \
  C10_HOST_DEVICE c10::complex<T> name(const c10::complex<T>& z) {                      \
    return c10::complex<T>(TORCHWICK_COMPLEX_LIBRARY::name(static_cast<Native<T>>(z))); \
  }
TORCHWICK_COMPLEX_FUNCTIONS(TORCHWICK_DEFINE)
#undef TORCHWICK_DEFINE

template <class T>
C10_HOST_DEVICE c10::complex<T> log2(const c10::complex<T>& z) {
  return complex_math::log(z) / c10::complex<T>(static_cast<T>(0.693147180559945309417));
}

template <class T, class U>
C10_HOST_DEVICE c10::complex<decltype(T() * U())> pow(const c10::complex<T>& z,
                                                      const c10::complex<U>& w) {
  return c10::complex<decltype(T() * U())>(
      TORCHWICK_COMPLEX_LIBRARY::pow(static_cast<Native<T>>(z), static_cast<Native<U>>(w)));
}
template <class T, class U>
C10_HOST_DEVICE c10::complex<decltype(T() * U())> pow(const c10::complex<T>& z, const U& x) {
  return c10::complex<decltype(T() * U())>(
      TORCHWICK_COMPLEX_LIBRARY::pow(static_cast<Native<T>>(z), x));
}
template <class T, class U>
C10_HOST_DEVICE c10::complex<decltype(T() * U())> pow(const T& x, const c10::complex<U>& z) {
  return c10::complex<decltype(T() * U())>(
      TORCHWICK_COMPLEX_LIBRARY::pow(x, static_cast<Native<U>>(z)));
}

}  // namespace torchwick::lean::complex_math

#define TORCHWICK_EXPORT(name)               \
  using torchwick::lean::complex_math::name; \
  namespace std {                            \
  using torchwick::lean::complex_math::name; \
  }
TORCHWICK_COMPLEX_FUNCTIONS(TORCHWICK_EXPORT)
TORCHWICK_EXPORT(log2)
TORCHWICK_EXPORT(pow)
#undef TORCHWICK_EXPORT

// NOLINTBEGIN(cert-dcl58-cpp, bugprone-std-namespace-modification): source looks for them here
namespace std {

template <class T>
constexpr T real(const c10::complex<T>& z) {
  return z.real();
}
template <class T>
constexpr T imag(const c10::complex<T>& z) {
  return z.imag();
}
template <class T>
constexpr T norm(const c10::complex<T>& z) {
  return (z.real() * z.real()) + (z.imag() * z.imag());
}
template <class T>
constexpr c10::complex<T> conj(const c10::complex<T>& z) {
  return c10::complex<T>(z.real(), -z.imag());
}
template <class T>
C10_HOST_DEVICE T abs(const c10::complex<T>& z) {
  return TORCHWICK_COMPLEX_LIBRARY::abs(static_cast<torchwick::lean::complex_math::Native<T>>(z));
}
template <class T>
C10_HOST_DEVICE T arg(const c10::complex<T>& z) {
  return std::atan2(z.imag(), z.real());
}
template <class T>
bool isnan(const c10::complex<T>& z) {
  return std::isnan(z.real()) || std::isnan(z.imag());
}

}  // namespace std
// NOLINTEND(cert-dcl58-cpp, bugprone-std-namespace-modification)
