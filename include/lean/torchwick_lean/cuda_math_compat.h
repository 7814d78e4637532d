// c10::cuda::compat, which has each of these functions for float and for double.
#pragma once

#if defined(__CUDACC__) || defined(__HIPCC__)
#include <torchwick_lean/base.h>

namespace c10::cuda::compat {
inline namespace torchwick_v1 {

#ifdef __HIPCC__
#define TORCHWICK_MATH inline __device__
#else
#define TORCHWICK_MATH inline __host__ __device__
#endif
#define TORCHWICK_OF_ONE(name, function)                          \
  TORCHWICK_MATH float name(float x) { return ::function##f(x); } \
  TORCHWICK_MATH double name(double x) { return ::function(x); }
#define TORCHWICK_OF_TWO(name, function)                                      \
  TORCHWICK_MATH float name(float x, float y) { return ::function##f(x, y); } \
  TORCHWICK_MATH double name(double x, double y) { return ::function(x, y); }

TORCHWICK_OF_ONE(abs, fabs)
TORCHWICK_OF_ONE(ceil, ceil)
TORCHWICK_OF_ONE(exp, exp)
TORCHWICK_OF_ONE(floor, floor)
TORCHWICK_OF_ONE(log, log)
TORCHWICK_OF_ONE(log1p, log1p)
TORCHWICK_OF_ONE(normcdf, normcdf)
TORCHWICK_OF_ONE(rsqrt, rsqrt)
TORCHWICK_OF_ONE(sqrt, sqrt)
TORCHWICK_OF_ONE(tan, tan)
TORCHWICK_OF_ONE(tanh, tanh)
TORCHWICK_OF_TWO(copysign, copysign)
TORCHWICK_OF_TWO(max, fmax)
TORCHWICK_OF_TWO(min, fmin)
TORCHWICK_OF_TWO(pow, pow)
TORCHWICK_MATH void sincos(float x, float* sine, float* cosine) { ::sincosf(x, sine, cosine); }
TORCHWICK_MATH void sincos(double x, double* sine, double* cosine) { ::sincos(x, sine, cosine); }

#undef TORCHWICK_OF_TWO
#undef TORCHWICK_OF_ONE
#undef TORCHWICK_MATH

}  // namespace torchwick_v1
}  // namespace c10::cuda::compat
#endif
