// The AT_DISPATCH macros, which call a lambda with `scalar_t` set to a tensor's element type.
//
// Here are the sets of cases. The many macros that add dtypes to a set, or switch over one, follow
// a rule, and the build writes those that the source names.
#pragma once

#include <torchwick_lean/scalar_type.h>
#include <torchwick_named/dispatch.h>

namespace torchwick::lean {
constexpr c10::ScalarType dispatched(c10::ScalarType type) { return type; }
// Old source passes x.type(), as torch once allowed.
template <class Type>
auto dispatched(const Type& type) -> decltype(type.scalarType()) {
  return type.scalarType();
}
}  // namespace torchwick::lean

#ifdef TORCHWICK_USES_OWN_DISPATCH
// Dispatch macros that were copied from torch's call this.
namespace detail {
inline namespace torchwick_v1 {
template <class Type>
auto scalar_type(const Type& type) -> decltype(::torchwick::lean::dispatched(type)) {
  return ::torchwick::lean::dispatched(type);
}
}  // namespace torchwick_v1
}  // namespace detail
#endif

#define AT_PRIVATE_CASE_TYPE_USING_HINT(dtype, name, ...)                        \
  case dtype: {                                                                  \
    using name [[maybe_unused]] = typename ::c10::TorchwickElement<dtype>::type; \
    return __VA_ARGS__();                                                        \
  }
#define AT_DISPATCH_CASE(dtype, ...) AT_PRIVATE_CASE_TYPE_USING_HINT(dtype, scalar_t, __VA_ARGS__)

#define AT_DISPATCH_SWITCH(type, name, ...)                                                      \
  [&] {                                                                                          \
    constexpr const char* at_dispatch_name = name;                                               \
    const ::c10::ScalarType torchwick_type = ::torchwick::lean::dispatched(type);                \
    switch (torchwick_type) {                                                                    \
      __VA_ARGS__                                                                                \
      default:                                                                                   \
        ::torchwick::lean::fail(TW_NOT_IMPLEMENTED_ERROR, TORCHWICK_HERE, '"', at_dispatch_name, \
                                "\" not implemented for '", torchwick_type, "'");                \
    }                                                                                            \
  }()

#define AT_DISPATCH_CASE_FLOATING_TYPES(...) \
  AT_DISPATCH_CASE(::c10::kDouble, __VA_ARGS__) AT_DISPATCH_CASE(::c10::kFloat, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...)  \
  AT_DISPATCH_CASE(::c10::kByte, __VA_ARGS__) \
  AT_DISPATCH_CASE(::c10::kChar, __VA_ARGS__) \
  AT_DISPATCH_CASE(::c10::kInt, __VA_ARGS__)  \
  AT_DISPATCH_CASE(::c10::kLong, __VA_ARGS__) \
  AT_DISPATCH_CASE(::c10::kShort, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...) \
  AT_DISPATCH_CASE(::c10::kHalf, __VA_ARGS__) AT_DISPATCH_CASE(::c10::kBFloat16, __VA_ARGS__)
#define AT_DISPATCH_CASE_COMPLEX_TYPES(...)            \
  AT_DISPATCH_CASE(::c10::kComplexDouble, __VA_ARGS__) \
  AT_DISPATCH_CASE(::c10::kComplexFloat, __VA_ARGS__)
#define AT_DISPATCH_CASE_INDEX_TYPES(...)                            \
  AT_PRIVATE_CASE_TYPE_USING_HINT(::c10::kInt, index_t, __VA_ARGS__) \
  AT_PRIVATE_CASE_TYPE_USING_HINT(::c10::kLong, index_t, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND_HALF(...) \
  AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE(::c10::kHalf, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_AND_COMPLEX_TYPES(...) \
  AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_COMPLEX_TYPES(__VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...) \
  AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES_AND_COMPLEX(...) \
  AT_DISPATCH_CASE_ALL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_COMPLEX_TYPES(__VA_ARGS__)
