// The dtype that goes with another.
#pragma once

#include <torchwick_lean/device.h>
#include <torchwick_lean/dtype_facts.h>

namespace c10 {
inline namespace torchwick_v1 {

inline ScalarType toRealValueType(ScalarType type) {
  if (torchwick::lean::is_between(type, kComplexHalf, kComplexDouble)) {
    return type == kComplexHalf ? kHalf : type == kComplexFloat ? kFloat : kDouble;
  }
  return isComplexType(type) ? kBFloat16 : type;
}

inline std::optional<ScalarType> optTypeMetaToScalarType(std::optional<caffe2::TypeMeta> meta) {
  return meta ? std::optional(meta->toScalarType()) : std::nullopt;
}
inline ScalarType get_default_dtype_as_scalartype() { return get_default_dtype().toScalarType(); }

}  // namespace torchwick_v1
}  // namespace c10

namespace torchwick::lean {

// Whether it has a C++ type with arithmetic.
inline bool has_arithmetic(c10::ScalarType type) {
  return is_between(type, c10::kByte, c10::kBool) || type == c10::kBFloat16 ||
         c10::isFloat8Type(type) || is_newer(type, kBComplex32);
}

inline c10::ScalarType widened(c10::ScalarType type) {
  return c10::isReducedFloatingType(type)                          ? c10::kFloat
         : c10::isComplexType(type) && type != c10::kComplexDouble ? c10::kComplexFloat
                                                                   : type;
}

}  // namespace torchwick::lean

namespace at {
inline namespace torchwick_v1 {

inline ScalarType toOpMathType(ScalarType type) {
  TORCH_INTERNAL_ASSERT(torchwick::lean::has_arithmetic(type), "Unrecognized ScalarType: ", type);
  return torchwick::lean::widened(type);
}

inline ScalarType toAccumulateType(ScalarType type, bool is_cuda) {
  const ScalarType wide = toOpMathType(type);
  if (isIntegralType(type, false)) {
    return kLong;
  }
  return is_cuda ? wide : type == kFloat ? kDouble : type == kComplexFloat ? kComplexDouble : wide;
}

}  // namespace torchwick_v1
}  // namespace at
