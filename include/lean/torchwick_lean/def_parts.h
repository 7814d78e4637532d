// What a `def` can be given, whether or not the source uses Python's objects.
#pragma once

#include <torchwick_lean/binding.h>

#ifdef TORCHWICK_USES_GIL
#include <torchwick_lean/guard.h>
#endif

namespace pybind11 {
inline namespace torchwick_v1 {

struct mod_gil_not_used {};
struct kw_only {};
template <class... Guards>
struct call_guard {};

#ifdef TORCHWICK_USES_GIL
struct gil_scoped_release : private torchwick::lean::Guard {
  gil_scoped_release() : Guard(TW_GUARD_RELEASE_GIL) {}
};
struct gil_scoped_acquire : private torchwick::lean::Guard {
  gil_scoped_acquire() : Guard(TW_GUARD_ACQUIRE_GIL) {}
};
#endif

struct ConstTag {};
constexpr ConstTag const_ = {};

template <class... Parameters>
struct Overloads {
  template <class Result>
  constexpr auto operator()(Result (*function)(Parameters...)) const {
    return function;
  }
  template <class Result, class Class>
  constexpr auto operator()(Result (Class::*method)(Parameters...)) const {
    return method;
  }
  template <class Result, class Class>
  constexpr auto operator()(Result (Class::*method)(Parameters...) const, ConstTag) const {
    return method;
  }
};
template <class... Parameters>
constexpr Overloads<Parameters...> overload_cast = {};

}  // namespace torchwick_v1
}  // namespace pybind11

namespace torchwick::lean {

// What torch::wrap_pybind_function gives.
template <class Callable, class Guard>
struct WithTorchErrors {
  Callable callable;
};

template <class... Given>
struct GuardIn {
  using Type = void;
};
template <class First, class... Rest>
struct GuardIn<First, Rest...> : GuardIn<Rest...> {};
template <class Guard, class... Rest>
struct GuardIn<pybind11::call_guard<Guard>, Rest...> {
  using Type = Guard;
};
template <class First, class... Others, class... Rest>
struct GuardIn<pybind11::call_guard<First, Others...>, Rest...> {
  struct Type {
    First first{};
    typename GuardIn<pybind11::call_guard<Others...>>::Type others{};
  };
};

}  // namespace torchwick::lean
