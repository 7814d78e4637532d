// Namespace torch::special.
#pragma once

#include <torchwick_lean/tensor_operators.h>

namespace torch::special {
inline namespace torchwick_v1 {

#define TORCHWICK_ITEMS(...) __VA_ARGS__
// A function and its _out form. The two strings end the names of their operators.
#define TORCHWICK_SPECIAL(name, plain, into, parameters, ...)                                     \
  inline Tensor name parameters { TORCHWICK_RETURN_TENSOR("special_" #name plain, __VA_ARGS__); } \
  inline Tensor& name##_out(Tensor& result, TORCHWICK_ITEMS parameters) {                         \
    TORCHWICK_CALL("special_" #name into, "R", __VA_ARGS__, mutated(result));                     \
    return result;                                                                                \
  }
#define TORCHWICK_OF_ONE(name) TORCHWICK_SPECIAL(name, "", ".out", (const Tensor& x), argument(x))
#define TORCHWICK_OF_TWO(name, plain, into, X, Y) \
  TORCHWICK_SPECIAL(name, plain, into, (X x, Y y), argument(x), argument(y))
#define TORCHWICK_OF_TENSORS(name) TORCHWICK_OF_TWO(name, "", ".out", const Tensor&, const Tensor&)
// Either argument may be a number. The strings are the arguments' names in the schema.
#define TORCHWICK_OF_EITHER(name, first, second)                                        \
  TORCHWICK_OF_TENSORS(name)                                                            \
  TORCHWICK_OF_TWO(name, "." first "_scalar", "." first "_scalar_out", const Scalar&,   \
                   const Tensor&)                                                       \
  TORCHWICK_OF_TWO(name, "." second "_scalar", "." second "_scalar_out", const Tensor&, \
                   const Scalar&)

TORCHWICK_OF_ONE(airy_ai)
TORCHWICK_OF_ONE(bessel_j0)
TORCHWICK_OF_ONE(bessel_j1)
TORCHWICK_OF_ONE(bessel_y0)
TORCHWICK_OF_ONE(bessel_y1)
TORCHWICK_OF_ONE(digamma)
TORCHWICK_OF_ONE(entr)
TORCHWICK_OF_ONE(erf)
TORCHWICK_OF_ONE(erfc)
TORCHWICK_OF_ONE(erfcx)
TORCHWICK_OF_ONE(erfinv)
TORCHWICK_OF_ONE(exp2)
TORCHWICK_OF_ONE(expit)
TORCHWICK_OF_ONE(expm1)
TORCHWICK_OF_ONE(gammaln)
TORCHWICK_OF_ONE(i0)
TORCHWICK_OF_ONE(i0e)
TORCHWICK_OF_ONE(i1)
TORCHWICK_OF_ONE(i1e)
TORCHWICK_OF_ONE(log1p)
TORCHWICK_OF_ONE(log_ndtr)
TORCHWICK_OF_ONE(modified_bessel_i0)
TORCHWICK_OF_ONE(modified_bessel_i1)
TORCHWICK_OF_ONE(modified_bessel_k0)
TORCHWICK_OF_ONE(modified_bessel_k1)
TORCHWICK_OF_ONE(ndtr)
TORCHWICK_OF_ONE(ndtri)
TORCHWICK_OF_ONE(psi)
TORCHWICK_OF_ONE(scaled_modified_bessel_k0)
TORCHWICK_OF_ONE(scaled_modified_bessel_k1)
TORCHWICK_OF_ONE(sinc)
TORCHWICK_OF_ONE(spherical_bessel_j0)

TORCHWICK_OF_EITHER(chebyshev_polynomial_t, "x", "n")
TORCHWICK_OF_EITHER(chebyshev_polynomial_u, "x", "n")
TORCHWICK_OF_EITHER(chebyshev_polynomial_v, "x", "n")
TORCHWICK_OF_EITHER(chebyshev_polynomial_w, "x", "n")
TORCHWICK_OF_EITHER(shifted_chebyshev_polynomial_t, "x", "n")
TORCHWICK_OF_EITHER(shifted_chebyshev_polynomial_u, "x", "n")
TORCHWICK_OF_EITHER(shifted_chebyshev_polynomial_v, "x", "n")
TORCHWICK_OF_EITHER(shifted_chebyshev_polynomial_w, "x", "n")
TORCHWICK_OF_EITHER(hermite_polynomial_h, "x", "n")
TORCHWICK_OF_EITHER(hermite_polynomial_he, "x", "n")
TORCHWICK_OF_EITHER(laguerre_polynomial_l, "x", "n")
TORCHWICK_OF_EITHER(legendre_polynomial_p, "x", "n")
TORCHWICK_OF_EITHER(xlog1py, "self", "other")
TORCHWICK_OF_EITHER(xlogy, "self", "other")
TORCHWICK_OF_EITHER(zeta, "self", "other")

TORCHWICK_OF_TENSORS(gammainc)
TORCHWICK_OF_TENSORS(gammaincc)
TORCHWICK_OF_TWO(multigammaln, "", ".out", const Tensor&, int64_t)
TORCHWICK_OF_TWO(polygamma, "", ".out", int64_t, const Tensor&)
TORCHWICK_SPECIAL(logit, "", ".out", (const Tensor& x), argument(x), make_value(TW_NONE))
TORCHWICK_SPECIAL(round, "", ".out", (const Tensor& x), argument(x), make_value(TW_INT, 0))
TORCHWICK_SPECIAL(logsumexp, "", ".out", (const Tensor& x, IntArrayRef dimensions, bool keeps),
                  argument(x), argument(dimensions), argument(keeps))

inline Tensor softmax(const Tensor& x, int64_t dimension, std::optional<ScalarType> dtype) {
  TORCHWICK_RETURN_TENSOR("special_softmax", argument(x), argument(dimension), argument(dtype));
}
inline Tensor log_softmax(const Tensor& x, int64_t dimension, std::optional<ScalarType> dtype) {
  TORCHWICK_RETURN_TENSOR("special_log_softmax", argument(x), argument(dimension), argument(dtype));
}

#undef TORCHWICK_OF_EITHER
#undef TORCHWICK_OF_TENSORS
#undef TORCHWICK_OF_TWO
#undef TORCHWICK_OF_ONE
#undef TORCHWICK_SPECIAL
#undef TORCHWICK_ITEMS

}  // namespace torchwick_v1
}  // namespace torch::special
