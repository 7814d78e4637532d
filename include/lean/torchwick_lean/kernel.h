// Turns a function or a lambda into a tw_function that torch's dispatcher can call.
#pragma once

#include <torchwick_lean/boxing.h>

namespace torchwick::lean::boxing {

// A full build's kernel shares these with a caller in TorchScript, which would see a change.
template <class T>
void freeze(T&) {}
template <class T>
void freeze(c10::List<T>& list) {
  list.torchwick_freeze();
}
template <class Key, class T>
void freeze(c10::Dict<Key, T>& dict) {
  dict.torchwick_freeze();
}
template <class T>
void freeze(std::optional<T>& item) {
  item ? freeze(*item) : void();
}

// Holds one argument while the kernel runs, so that it can bind to any kind of reference.
template <class Parameter, class Value = Plain<Parameter>>
struct Passed {
  explicit Passed(const tw_value& value) : held(Boxed<Value>::read(value)) { freeze(held); }
  std::conditional_t<std::is_lvalue_reference_v<Parameter>, Held<Value>&, Held<Value>&&> pass() {
    return static_cast<decltype(pass())>(held);
  }
  Held<Value> held;
};

#ifdef TORCHWICK_BORROWS_ARGUMENTS
template <>
struct Passed<Tensor> {
  TORCHWICK_INLINE explicit Passed(const tw_value& value) : handle(value.tensor) {}
  TORCHWICK_INLINE Tensor pass() const { return Tensor::torchwick_borrow(handle); }
  tw_tensor handle;
};
template <class Parameter>
struct Passed<Parameter, Tensor> {
  TORCHWICK_INLINE explicit Passed(const tw_value& value)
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
        callable(Passed<Parameters>(values[Positions]).pass()...);
      } else {
        Boxed<Plain<Result>>::add(out, callable(Passed<Parameters>(values[Positions]).pass()...));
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
#define TORCHWICK_KERNEL_OF(signature, ...)                                                  \
  template <class Callable, class Result, __VA_ARGS__ Parameters>                            \
  Kernel<Callable, std::index_sequence_for<Parameters...>, Result, Parameters...> kernel_of( \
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
