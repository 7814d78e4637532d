// Turns a function or a lambda into a tw_function, which the runtime can call with values.
#pragma once

#include <torchwick_lean/casters.h>

namespace torchwick::lean {

// Holds one argument while the function runs, so that it can bind to any kind of reference.
template <class Parameter, class Value = std::remove_cv_t<std::remove_reference_t<Parameter>>,
          class = void>
struct Argument {
  using Type = Value;
  TORCHWICK_INLINE explicit Argument(const tw_value& given) : value(CasterOf<Value>::read(given)) {}
  Value value;
  TORCHWICK_INLINE Parameter&& pass() { return static_cast<Parameter&&>(value); }
};

// pybind11 passes a number to a pointer parameter as the address of a copy.
template <class Parameter, class Number>
struct Argument<Parameter, Number*, std::enable_if_t<is_number<std::remove_cv_t<Number>>>> {
  using Type = std::remove_cv_t<Number>;
  TORCHWICK_INLINE explicit Argument(const tw_value& given) : value(Caster<Type>::read(given)) {}
  Type value;
  TORCHWICK_INLINE Number* pass() { return &value; }
};

// `Guard`, unless it is void, lives while the function runs but not while its result is converted.
template <class Callable, class Guard, class Positions, class Result, class... Parameters>
struct Binding;

template <class Callable, class Guard, size_t... Positions, class Result, class... Parameters>
struct Binding<Callable, Guard, std::index_sequence<Positions...>, Result, Parameters...> {
  using Signature = Result(Parameters...);
  static constexpr size_t arity = sizeof...(Parameters);
  static constexpr const tw_type* arguments =
      &TupleType<typename Argument<Parameters>::Type...>::type;
  static constexpr const tw_type* result = &CasterOf<Result>::type;

  static tw_error invoke(void* closure, [[maybe_unused]] const tw_value* values,
                         [[maybe_unused]] tw_result out) noexcept {
#define TORCHWICK_RUN(function)                                                                  \
  if constexpr (std::is_void_v<Result>) {                                                        \
    function(TORCHWICK_ARGUMENTS);                                                               \
  } else {                                                                                       \
    CasterOf<Result>::add(out,                                                                   \
                          static_cast<std::remove_cv_t<Result>>(function(TORCHWICK_ARGUMENTS))); \
  }
#define TORCHWICK_ARGUMENTS Argument<Parameters>(values[Positions]).pass()...
    Callable& callable = *static_cast<Callable*>(closure);
    try {
      if constexpr (std::is_void_v<Guard>) {
        TORCHWICK_RUN(callable)
      } else {
        const auto guarded = [&](auto&&... passed) -> Result {
          [[maybe_unused]] const Guard guard{};
          return callable(static_cast<decltype(passed)>(passed)...);
        };
        TORCHWICK_RUN(guarded)
      }
      return nullptr;
    } catch (...) {
      return current_error();
    }
#undef TORCHWICK_ARGUMENTS
#undef TORCHWICK_RUN
  }

  // The copy of the callable lives as long as the binary.
  static tw_function describe(const char* name, uint32_t flags, Callable& callable) {
    return {name,   nullptr, flags,  arguments,
            result, nullptr, invoke, new Callable(static_cast<Callable&&>(callable))};
  }
};

// Only for decltype: the Binding of a function pointer, or of a lambda through its operator().
#define TORCHWICK_BINDING_OF(signature, ...)                                                 \
  template <class Callable, class Guard, class Result, __VA_ARGS__ Parameters>               \
  Binding<Callable, Guard, typename PositionsOf<Parameters...>::Type, Result, Parameters...> \
      binding_of(signature);
TORCHWICK_BINDING_OF(Result (*)(Parameters...), class...)
TORCHWICK_BINDING_OF(Result (Class::*)(Parameters...), class Class, class...)
TORCHWICK_BINDING_OF(Result (Class::*)(Parameters...) const, class Class, class...)
#undef TORCHWICK_BINDING_OF
template <class Callable, class Guard, class Lambda>
auto binding_of(const Lambda&) -> decltype(binding_of<Callable, Guard>(&Lambda::operator()));

template <class Callable, class Guard = void>
using BindingOf = decltype(binding_of<Callable, Guard>(std::declval<Callable&>()));

}  // namespace torchwick::lean
