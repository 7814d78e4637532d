// The quantised and bit-field element types, which only hold bits, and their dispatch macros.
#pragma once

#include <torchwick_lean/dispatch.h>

namespace c10 {
inline namespace torchwick_v1 {

#define TORCHWICK_OPAQUE(Type, name, Bits)                   \
  struct Type {                                              \
    using underlying = Bits;                                 \
    Type() = default;                                        \
    C10_HOST_DEVICE explicit Type(Bits bits) : val_(bits) {} \
    Bits val_;                                               \
  };                                                         \
  TORCHWICK_PAIR(Type, name)
TORCHWICK_OPAQUE(qint8, QInt8, int8_t)
TORCHWICK_OPAQUE(quint8, QUInt8, uint8_t)
TORCHWICK_OPAQUE(qint32, QInt32, int32_t)
TORCHWICK_OPAQUE(quint4x2, QUInt4x2, uint8_t)
TORCHWICK_OPAQUE(quint2x4, QUInt2x4, uint8_t)
TORCHWICK_OPAQUE(bits1x8, Bits1x8, uint8_t)
TORCHWICK_OPAQUE(bits2x4, Bits2x4, uint8_t)
TORCHWICK_OPAQUE(bits4x2, Bits4x2, uint8_t)
TORCHWICK_OPAQUE(bits8, Bits8, uint8_t)
TORCHWICK_OPAQUE(bits16, Bits16, uint16_t)
#undef TORCHWICK_OPAQUE

}  // namespace torchwick_v1
}  // namespace c10

#define TORCHWICK_QUANTISED_CASE(dtype, bits, lowest, highest, ...)                  \
  case ::c10::ScalarType::dtype: {                                                   \
    using scalar_t = ::c10::TorchwickElement<::c10::ScalarType::dtype>::type;        \
    using underlying_t [[maybe_unused]] = scalar_t::underlying;                      \
    [[maybe_unused]] const ::c10::ScalarType SCALAR_TYPE = ::c10::ScalarType::dtype; \
    [[maybe_unused]] const ::c10::ScalarType UNDERLYING_TYPE =                       \
        ::c10::CppTypeToScalarType<underlying_t>::value;                             \
    [[maybe_unused]] int bit_width = bits;                                           \
    [[maybe_unused]] int64_t quant_min = lowest;                                     \
    [[maybe_unused]] int64_t quant_max = highest;                                    \
    return __VA_ARGS__();                                                            \
  }

#define AT_DISPATCH_CASE_QINT_BYTE_TYPES(...)                         \
  TORCHWICK_QUANTISED_CASE(QInt8, 8, INT8_MIN, INT8_MAX, __VA_ARGS__) \
  TORCHWICK_QUANTISED_CASE(QUInt8, 8, 0, UINT8_MAX, __VA_ARGS__)
#define AT_DISPATCH_CASE_QINT_TYPES(...)        \
  AT_DISPATCH_CASE_QINT_BYTE_TYPES(__VA_ARGS__) \
  TORCHWICK_QUANTISED_CASE(QInt32, 32, INT32_MIN, INT32_MAX, __VA_ARGS__)
#define AT_DISPATCH_CASE_QINT_AND_SUB_BYTE_TYPES(...)       \
  AT_DISPATCH_CASE_QINT_TYPES(__VA_ARGS__)                  \
  TORCHWICK_QUANTISED_CASE(QUInt4x2, 4, 0, 15, __VA_ARGS__) \
  TORCHWICK_QUANTISED_CASE(QUInt2x4, 2, 0, 3, __VA_ARGS__)
#define AT_DISPATCH_CASE_BIT_TYPES(...)          \
  AT_DISPATCH_CASE(::c10::kBits1x8, __VA_ARGS__) \
  AT_DISPATCH_CASE(::c10::kBits2x4, __VA_ARGS__) \
  AT_DISPATCH_CASE(::c10::kBits4x2, __VA_ARGS__) \
  AT_DISPATCH_CASE(::c10::kBits8, __VA_ARGS__)   \
  AT_DISPATCH_CASE(::c10::kBits16, __VA_ARGS__)
