// c10::complex. Sums and products are taken in torch's order, which decides how they round.
#pragma once

#ifdef __HIPCC__
#error "complex numbers in HIP source need torch's own headers"
#endif

#include <torchwick_lean/reduced_float.h>

#include <complex>

// torch's complex functions are Thrust's wherever nvcc compiles, and the standard library's
// elsewhere.
#ifdef __CUDACC__
#include <thrust/complex.h>
#define TORCHWICK_COMPLEX_LIBRARY thrust
#else
#define TORCHWICK_COMPLEX_LIBRARY std
#endif

namespace c10 {
inline namespace torchwick_v1 {

template <class T>
struct alignas(2 * sizeof(T)) complex {
  static_assert(std::is_floating_point_v<T>, "this complex type needs torch's own headers");
  using value_type = T;

  constexpr complex() = default;
  C10_HOST_DEVICE constexpr complex(const T& re, const T& im = T()) : real_(re), imag_(im) {}
  // Widening is implicit and narrowing is not.
  template <class U = T, std::enable_if_t<std::is_same_v<U, double>, int> = 0>
  C10_HOST_DEVICE constexpr complex(const complex<std::conditional_t<true, float, U>>& other)
      : complex(other.real_, other.imag_) {}
  template <class U = T, std::enable_if_t<std::is_same_v<U, float>, long> = 0>
  C10_HOST_DEVICE explicit constexpr complex(
      const complex<std::conditional_t<true, double, U>>& other)
      : complex(static_cast<T>(other.real_), static_cast<T>(other.imag_)) {}

#define TORCHWICK_EXCHANGE_WITH(Other, where)                                                 \
  template <class U>                                                                          \
  where explicit complex(const Other<U>& other) : real_(other.real()), imag_(other.imag()) {} \
  template <class U>                                                                          \
  where complex& operator=(const Other<U>& other) {                                           \
    return *this = complex(other);                                                            \
  }                                                                                           \
  template <class U>                                                                          \
  where explicit operator Other<U>() const {                                                  \
    return Other<U>(real_, imag_);                                                            \
  }
  TORCHWICK_EXCHANGE_WITH(std::complex, constexpr)
#ifdef __CUDACC__
  TORCHWICK_EXCHANGE_WITH(thrust::complex, C10_HOST_DEVICE)
#endif
#undef TORCHWICK_EXCHANGE_WITH

  explicit constexpr operator bool() const { return real_ != 0 || imag_ != 0; }
  C10_HOST_DEVICE constexpr T real() const { return real_; }
  C10_HOST_DEVICE constexpr T imag() const { return imag_; }
  constexpr void real(T part) { real_ = part; }
  constexpr void imag(T part) { imag_ = part; }

  constexpr complex& operator=(T x) { return become(x, 0); }
  constexpr complex& operator+=(T x) { return become(real_ + x, imag_); }
  constexpr complex& operator-=(T x) { return become(real_ - x, imag_); }
  constexpr complex& operator*=(T x) { return become(real_ * x, imag_ * x); }
  constexpr complex& operator/=(T x) { return become(real_ / x, imag_ / x); }

  template <class U>
  constexpr complex& operator=(const complex<U>& z) {
    return become(z.real(), z.imag());
  }
  template <class U>
  constexpr complex& operator+=(const complex<U>& z) {
    return become(real_ + z.real(), imag_ + z.imag());
  }
  template <class U>
  constexpr complex& operator-=(const complex<U>& z) {
    return become(real_ - z.real(), imag_ - z.imag());
  }
  template <class U>
  constexpr complex& operator*=(const complex<U>& z) {
    return become((real_ * z.real()) - (imag_ * z.imag()), (real_ * z.imag()) + (imag_ * z.real()));
  }
  // Smith's method: scaling by the divisor's larger part keeps its square from overflowing.
  template <class U>
  constexpr complex& operator/=(const complex<U>& z) {
    const U x = z.real();
    const U y = z.imag();
    if (x == 0 && y == 0) {
      return become(real_ / std::abs(x), imag_ / std::abs(y));
    }
    if (std::abs(x) >= std::abs(y)) {
      const U slope = y / x;
      const U scale = 1 / (x + (y * slope));
      return become((real_ + (imag_ * slope)) * scale, (imag_ - (real_ * slope)) * scale);
    }
    const U slope = x / y;
    const U scale = 1 / (y + (x * slope));
    return become(((real_ * slope) + imag_) * scale, ((imag_ * slope) - real_) * scale);
  }

  T real_ = 0;
  T imag_ = 0;

 private:
  template <class Real, class Imaginary>
  constexpr complex& become(Real re, Imaginary im) {
    real_ = static_cast<T>(re);
    imag_ = static_cast<T>(im);
    return *this;
  }
};

// For storage: it is computed with as a complex<float>.
template <>
struct alignas(4) complex<Half> {
  complex() = default;
  C10_HOST_DEVICE explicit complex(const Half& re, const Half& im) : real_(re), imag_(im) {}
  C10_HOST_DEVICE complex(const complex<float>& z) : real_(z.real_), imag_(z.imag_) {}
  C10_HOST_DEVICE operator complex<float>() const { return {real_, imag_}; }
  C10_HOST_DEVICE constexpr Half real() const { return real_; }
  C10_HOST_DEVICE constexpr Half imag() const { return imag_; }
#define TORCHWICK_THROUGH_FLOAT(assign)                                                  \
  C10_HOST_DEVICE complex& operator assign(const complex& z) {                           \
    return *this = complex<float>(real_, imag_) assign complex<float>(z.real_, z.imag_); \
  }
  TORCHWICK_THROUGH_FLOAT(+=)
  TORCHWICK_THROUGH_FLOAT(-=)
  TORCHWICK_THROUGH_FLOAT(*=)
#undef TORCHWICK_THROUGH_FLOAT

  Half real_;
  Half imag_;
};

template <class T>
constexpr complex<T> operator+(const complex<T>& z) {
  return z;
}
template <class T>
constexpr complex<T> operator-(const complex<T>& z) {
  return complex<T>(-z.real(), -z.imag());
}

// `with_real_first` is x op z. An integer is first converted to the real type.
#define TORCHWICK_COMPLEX_OPERATOR(op, assign, with_real_first)                              \
  template <class T>                                                                         \
  constexpr complex<T> operator op(complex<T> z, const complex<T>& w) {                      \
    return z assign w;                                                                       \
  }                                                                                          \
  template <class T>                                                                         \
  constexpr complex<T> operator op(complex<T> z, const T& x) {                               \
    return z assign x;                                                                       \
  }                                                                                          \
  template <class T>                                                                         \
  constexpr complex<T> operator op(const T& x, const complex<T>& z) {                        \
    return with_real_first;                                                                  \
  }                                                                                          \
  template <class T, class N,                                                                \
            std::enable_if_t<std::is_floating_point_v<T> && std::is_integral_v<N>, int> = 0> \
  constexpr complex<T> operator op(const complex<T>& z, const N& n) {                        \
    return z op static_cast<T>(n);                                                           \
  }                                                                                          \
  template <class T, class N,                                                                \
            std::enable_if_t<std::is_floating_point_v<T> && std::is_integral_v<N>, int> = 0> \
  constexpr complex<T> operator op(const N& n, const complex<T>& z) {                        \
    return static_cast<T>(n) op z;                                                           \
  }
TORCHWICK_COMPLEX_OPERATOR(+, +=, z + x)
TORCHWICK_COMPLEX_OPERATOR(-, -=, -z + x)
TORCHWICK_COMPLEX_OPERATOR(*, *=, (z * x))
TORCHWICK_COMPLEX_OPERATOR(/, /=, complex<T>(x) / z)

#define TORCHWICK_COMPLEX_EQUALITY(A, B)                   \
  template <class T>                                       \
  constexpr bool operator==(const A& a, const B& b) {      \
    return complex<T>(a).real() == complex<T>(b).real() && \
           complex<T>(a).imag() == complex<T>(b).imag();   \
  }                                                        \
  template <class T>                                       \
  constexpr bool operator!=(const A& a, const B& b) {      \
    return !(a == b);                                      \
  }
TORCHWICK_COMPLEX_EQUALITY(complex<T>, complex<T>)
TORCHWICK_COMPLEX_EQUALITY(complex<T>, T)
TORCHWICK_COMPLEX_EQUALITY(T, complex<T>)

template <class T>
std::ostream& operator<<(std::ostream& stream, const complex<T>& z) {
  return stream << static_cast<std::complex<T>>(z);
}

template <class T>
C10_HOST_DEVICE complex<T> polar(const T& length, const T& angle = T()) {
  return {length * std::cos(angle), length * std::sin(angle)};
}

template <class T>
struct is_complex : std::false_type {};
template <class T>
struct is_complex<complex<T>> : std::true_type {};
template <class T>
struct is_complex<std::complex<T>> : std::true_type {};

template <class T>
struct scalar_value_type {
  using type = T;
};
template <class T>
struct scalar_value_type<complex<T>> : scalar_value_type<T> {};
template <class T>
struct scalar_value_type<std::complex<T>> : scalar_value_type<T> {};

}  // namespace torchwick_v1
}  // namespace c10

template <class T>
class std::numeric_limits<c10::complex<T>> : public std::numeric_limits<T> {};

#include <torchwick_lean/complex_math.h>
