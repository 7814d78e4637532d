// pybind11/operators.h: `py::self + py::self` and the like, as what a class binds.
#pragma once

#include <torchwick_lean/classes.h>

namespace torchwick::lean {

struct Itself {};

template <class Operand, class T>
using OperandOf = std::conditional_t<std::is_same_v<Operand, Itself>, T, Operand>;

// The method that applies `Apply` to its object and to any other operand.
template <class Apply, bool ChangesObject, class... Others>
struct Method {};

template <class Apply, bool ChangesObject, class... Others>
struct BoundOperator<Method<Apply, ChangesObject, Others...>> {
  template <class T>
  auto for_class() const {
    using Self = std::conditional_t<ChangesObject, T&, const T&>;
    return [apply = apply](Self self, const OperandOf<Others, T>&... others) -> decltype(auto) {
      return apply(self, others...);
    };
  }
  const char* name;
  Apply apply;
};

template <bool ChangesObject, class... Others, class Apply>
BoundOperator<Method<Apply, ChangesObject, Others...>> bound_operator(const char* name,
                                                                      Apply apply) {
  return {name, apply};
}

#define TORCHWICK_APPLIES(...)                                                         \
  []([[maybe_unused]] auto& self, [[maybe_unused]] auto&... other) -> decltype(auto) { \
    return (__VA_ARGS__);                                                              \
  }
#define TORCHWICK_PYTHON_UNARY(function, name, ...)                     \
  inline auto function(const Itself&) {                                 \
    return bound_operator<false>(name, TORCHWICK_APPLIES(__VA_ARGS__)); \
  }
#define TORCHWICK_PYTHON_BINARY(sign, name, reflected)                                          \
  template <class Other>                                                                        \
  auto operator sign(const Itself&, const Other&) {                                             \
    return bound_operator<false, Other>(name, TORCHWICK_APPLIES(self sign... sign other));      \
  }                                                                                             \
  template <class Other, class = std::enable_if_t<!std::is_same_v<Other, Itself>>>              \
  auto operator sign(const Other&, const Itself&) {                                             \
    return bound_operator<false, Other>(reflected, TORCHWICK_APPLIES(other sign... sign self)); \
  }
#define TORCHWICK_PYTHON_ARITHMETIC(sign, name)                                                 \
  TORCHWICK_PYTHON_BINARY(sign, "__" name "__", "__r" name "__")                                \
  template <class Other>                                                                        \
  auto operator sign## = (const Itself&, const Other&) {                                        \
    return bound_operator<true, Other>(                                                         \
        "__i" name "__", [](auto& self, auto& other) -> auto& { return self sign## = other; }); \
  }

TORCHWICK_PYTHON_ARITHMETIC(+, "add")
TORCHWICK_PYTHON_ARITHMETIC(-, "sub")
TORCHWICK_PYTHON_ARITHMETIC(*, "mul")
TORCHWICK_PYTHON_ARITHMETIC(/, "truediv")
TORCHWICK_PYTHON_ARITHMETIC(%, "mod")
TORCHWICK_PYTHON_ARITHMETIC(<<, "lshift")
TORCHWICK_PYTHON_ARITHMETIC(>>, "rshift")
TORCHWICK_PYTHON_ARITHMETIC(&, "and")
TORCHWICK_PYTHON_ARITHMETIC(|, "or")
TORCHWICK_PYTHON_ARITHMETIC(^, "xor")
TORCHWICK_PYTHON_BINARY(==, "__eq__", "__eq__")
TORCHWICK_PYTHON_BINARY(!=, "__ne__", "__ne__")
TORCHWICK_PYTHON_BINARY(<, "__lt__", "__gt__")
TORCHWICK_PYTHON_BINARY(<=, "__le__", "__ge__")
TORCHWICK_PYTHON_BINARY(>, "__gt__", "__lt__")
TORCHWICK_PYTHON_BINARY(>=, "__ge__", "__le__")
TORCHWICK_PYTHON_UNARY(operator-, "__neg__", -self)
TORCHWICK_PYTHON_UNARY(operator+, "__pos__", +self)
TORCHWICK_PYTHON_UNARY(operator~, "__invert__", ~self)
TORCHWICK_PYTHON_UNARY(operator!, "__bool__", !!self)
TORCHWICK_PYTHON_UNARY(hash, "__hash__", std::hash<std::decay_t<decltype(self)>>()(self))

#undef TORCHWICK_APPLIES
#undef TORCHWICK_PYTHON_UNARY
#undef TORCHWICK_PYTHON_BINARY
#undef TORCHWICK_PYTHON_ARITHMETIC

}  // namespace torchwick::lean

namespace pybind11 {
inline constexpr torchwick::lean::Itself self;
using torchwick::lean::hash;
}  // namespace pybind11
