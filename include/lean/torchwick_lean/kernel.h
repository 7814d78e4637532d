// Turns a function or a lambda into a tw_function that torch's dispatcher can call.
#pragma once

#include <torchwick/abi_boxed.h>
#include <torchwick_lean/boxing.h>

namespace torchwick::lean::boxing {

template <class T>
constexpr bool holds_shared = false;
template <template <class...> class Container, class... Items>
constexpr bool holds_shared<Container<Items...>> =
    ((is_shared<Items> || holds_shared<Items>) || ...);
template <class T>
constexpr bool holds_shared<std::optional<T>> = holds_shared<T>;

template <class T>
bool is_changed(const T& shared) {
  return shared.torchwick_is_changed();
}
template <class T>
bool is_changed(const std::optional<T>& shared) {
  return shared && is_changed(*shared);
}

// Holds one argument while the kernel runs, so that it can bind to any kind of reference.
template <class Parameter, class Value = Plain<Parameter>, bool = is_shared<Value>>
struct Passed {
  static_assert(!holds_shared<Value>, "a c10::List within an argument needs torch's own headers");
  Passed(const tw_value& value, tw_result /*out*/) : held(Boxed<Value>::read(value)) {}
  std::conditional_t<std::is_lvalue_reference_v<Parameter>, Held<Value>&, Held<Value>&&> pass() {
    return static_cast<decltype(pass())>(held);
  }
  Held<Value> held;
};

// The kernel has a copy, so what it changes is written back, even if it then throws.
template <class Parameter, class Value>
struct Passed<Parameter, Value, true> : Passed<Parameter, Value, false> {
  Passed(const tw_value& value, tw_result out)
      : Passed<Parameter, Value, false>(value, out), given(this->held), value(value), out(out) {}
  Passed(const Passed&) = delete;
  Passed& operator=(const Passed&) = delete;
  ~Passed() {
    const auto add = [](void* closure, tw_result contents) noexcept {
      return as_error([&] { Boxed<Value>::add(contents, *static_cast<Value*>(closure)); });
    };
    if (const tw_exchange exchange = {&Boxed<Value>::type, &given, add, nullptr};
        is_changed(given)) {
      torchwick_table->operators->boxed->change_argument(out, &value, &exchange);
    }
  }
  Value given;
  const tw_value& value;
  tw_result out;
};

#ifdef TORCHWICK_BORROWS_ARGUMENTS
template <>
struct Passed<Tensor> {
  TORCHWICK_INLINE Passed(const tw_value& value, tw_result /*out*/) : handle(value.tensor) {}
  TORCHWICK_INLINE Tensor pass() const { return Tensor::torchwick_borrow(handle); }
  tw_tensor handle;
};
template <class Parameter>
struct Passed<Parameter, Tensor, false> {
  TORCHWICK_INLINE Passed(const tw_value& value, tw_result /*out*/)
      : held(Tensor::torchwick_borrow(value.tensor)) {}
  TORCHWICK_INLINE Parameter&& pass() { return static_cast<Parameter&&>(held); }
  Tensor held;
};
#endif

template <class Callable, class Positions, class Result, class... Parameters>
struct Kernel;

template <class Callable, size_t... Positions, class Result, class... Parameters>
struct Kernel<Callable, std::index_sequence<Positions...>, Result, Parameters...> {
  static tw_error invoke(void* closure, [[maybe_unused]] const tw_value* values,
                         [[maybe_unused]] tw_result out) noexcept {
    Callable& callable = *static_cast<Callable*>(closure);
    try {
      if constexpr (std::is_void_v<Result>) {
        callable(Passed<Parameters>(values[Positions], out).pass()...);
      } else {
        Boxed<Plain<Result>>::add(out,
                                  callable(Passed<Parameters>(values[Positions], out).pass()...));
      }
      return nullptr;
    } catch (...) {
      return current_error();
    }
  }

  // The caller owns the closure.
  static tw_function describe(Callable& callable) {
    tw_function function = kSignature<Result, Parameters...>;
    function.invoke = invoke;
    function.closure = new Callable(static_cast<Callable&&>(callable));
    return function;
  }
};

// Only for decltype: the Kernel of a function pointer, or of a lambda through its operator().
#define TORCHWICK_KERNEL_OF(signature, ...)                                                     \
  template <class Callable, class Result, __VA_ARGS__ Parameters>                               \
  Kernel<Callable, typename PositionsOf<Parameters...>::Type, Result, Parameters...> kernel_of( \
      signature);
TORCHWICK_KERNEL_OF(Result (*)(Parameters...), class...)
TORCHWICK_KERNEL_OF(Result (Class::*)(Parameters...), class Class, class...)
TORCHWICK_KERNEL_OF(Result (Class::*)(Parameters...) const, class Class, class...)
#undef TORCHWICK_KERNEL_OF
template <class Callable, class Lambda>
auto kernel_of(const Lambda&) -> decltype(kernel_of<Callable>(&Lambda::operator()));

template <class Callable>
using KernelOf = decltype(kernel_of<Callable>(std::declval<Callable&>()));

}  // namespace torchwick::lean::boxing
