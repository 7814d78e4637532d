// PYBIND11_MODULE and m.def.
#pragma once

#include <math.h>
#include <torchwick_lean/casters.h>

namespace torchwick::lean {

// Holds one argument while the function runs, so that it can bind to any kind of reference.
template <class Parameter, class Value = std::remove_cv_t<std::remove_reference_t<Parameter>>>
struct Argument {
  using Type = Value;
  Value value;
  TORCHWICK_INLINE Parameter&& pass() { return static_cast<Parameter&&>(value); }
};

// pybind11 passes a number to a pointer parameter as the address of a copy.
template <class Parameter, class Number>
struct Argument<Parameter, Number*> {
  using Type = std::remove_cv_t<Number>;
  static_assert(is_number<Type>, "this pointer argument needs torch's own headers");
  Type value;
  TORCHWICK_INLINE Number* pass() { return &value; }
};

template <class Callable, class Positions, class Result, class... Parameters>
struct Binding;

template <class Callable, size_t... Positions, class Result, class... Parameters>
struct Binding<Callable, std::index_sequence<Positions...>, Result, Parameters...> {
  static constexpr size_t arity = sizeof...(Parameters);
  static constexpr const tw_type* arguments =
      &TupleType<typename Argument<Parameters>::Type...>::type;
  static constexpr const tw_type* result = &CasterOf<Result>::type;

  static tw_error invoke(void* closure, [[maybe_unused]] const tw_value* values,
                         [[maybe_unused]] tw_result out) noexcept {
    Callable& callable = *static_cast<Callable*>(closure);
#define TORCHWICK_ARGUMENTS                                                                  \
  Argument<Parameters>{Caster<typename Argument<Parameters>::Type>::read(values[Positions])} \
      .pass()...
    try {
      if constexpr (std::is_void_v<Result>) {
        callable(TORCHWICK_ARGUMENTS);
      } else {
        CasterOf<Result>::add(out, callable(TORCHWICK_ARGUMENTS));
      }
      return nullptr;
    } catch (...) {
      return current_error();
    }
#undef TORCHWICK_ARGUMENTS
  }
};

// Only for decltype: the Binding of a function pointer, or of a lambda through its operator().
template <class Callable, class Result, class... Parameters>
using BindingFor = Binding<Callable, std::index_sequence_for<Parameters...>, Result, Parameters...>;
template <class Callable, class Result, class... Parameters>
BindingFor<Callable, Result, Parameters...> binding_of(Result (*)(Parameters...));
template <class Callable, class Result, class Class, class... Parameters>
BindingFor<Callable, Result, Parameters...> binding_of(Result (Class::*)(Parameters...) const);
template <class Callable, class Result, class Class, class... Parameters>
BindingFor<Callable, Result, Parameters...> binding_of(Result (Class::*)(Parameters...));
template <class Callable, class Lambda>
auto binding_of(const Lambda&) -> decltype(binding_of<Callable>(&Lambda::operator()));

// What torch::wrap_pybind_function gives.
template <class Callable>
struct WithTorchErrors {
  Callable callable;
};

}  // namespace torchwick::lean

namespace pybind11 {
inline namespace torchwick_v1 {

struct none {};
struct mod_gil_not_used {};

}  // namespace torchwick_v1
}  // namespace pybind11

namespace torchwick::lean {

// A default argument or a module attribute.
template <class T>
tw_value constant(const T& value) {
  if constexpr (std::is_same_v<T, pybind11::none> || std::is_same_v<T, std::nullopt_t>) {
    return make_value(TW_NONE);
  } else if constexpr (is_number<T>) {
    return make_number(value);
  } else {
    static_assert(std::is_convertible_v<const T&, const char*>,
                  "this value needs torch's own headers");
    return Text(value).value;
  }
}

struct Attribute {
  tw_scope scope;
  const char* name;
  template <class T>
  void operator=(const T& value) && {
    const tw_value converted = constant(value);
    check(torchwick_table->module_set(scope, name, &converted));
  }
  void operator=(const Attribute&) && = delete;
};

}  // namespace torchwick::lean

namespace pybind11 {
inline namespace torchwick_v1 {

struct arg {
  explicit arg(const char* name) : parameter{name, 0, {}} {}
  template <class T>
  arg operator=(const T& value) const {
    arg with_default = *this;
    with_default.parameter.has_default = 1;
    with_default.parameter.default_value = torchwick::lean::constant(value);
    return with_default;
  }
  tw_parameter parameter;
};

class module_ {
 public:
  explicit module_(tw_scope scope) : scope_(scope) {}

  template <class Callable, class... Extras>
  module_& def(const char* name, Callable callable, const Extras&... extras) {
    return define(0, name, callable, extras...);
  }
  template <class Callable, class... Extras>
  module_& def(const char* name, torchwick::lean::WithTorchErrors<Callable> wrapped,
               const Extras&... extras) {
    return define(TW_FUNCTION_TORCH_ERRORS, name, wrapped.callable, extras...);
  }

  torchwick::lean::Attribute attr(const char* name) const { return {scope_, name}; }
  torchwick::lean::Attribute doc() const { return attr("__doc__"); }

 private:
  static void apply(tw_function& function, tw_parameter*&, const char* doc) { function.doc = doc; }
  static void apply(tw_function&, tw_parameter*& next, const arg& named) {
    *next++ = named.parameter;
  }

  template <class Callable, class... Extras>
  module_& define(uint32_t flags, const char* name, Callable& callable, const Extras&... extras) {
    using Binding = decltype(torchwick::lean::binding_of<Callable>(callable));
    constexpr size_t named = (size_t{0} + ... + std::is_same_v<Extras, arg>);
    static_assert(named == 0 || named == Binding::arity, "name every argument or none");
    tw_parameter parameters[named + 1];
    tw_function function = {name,
                            nullptr,
                            flags,
                            Binding::arguments,
                            Binding::result,
                            named != 0 ? parameters : nullptr,
                            Binding::invoke,
                            new Callable(static_cast<Callable&&>(callable))};
    [[maybe_unused]] tw_parameter* next = parameters;
    (apply(function, next, extras), ...);
    torchwick::lean::check(torchwick_table->module_define(scope_, &function));
    return *this;
  }

  tw_scope scope_;
};

using module = module_;

}  // namespace torchwick_v1
}  // namespace pybind11

namespace torchwick::lean {

constexpr uint32_t module_flags() { return 0; }
constexpr uint32_t module_flags(pybind11::mod_gil_not_used) { return TW_MODULE_GIL_NOT_USED; }

template <void (*Body)(pybind11::module_&)>
tw_error fill_module(tw_scope scope) noexcept {
  try {
    pybind11::module_ handle(scope);
    Body(handle);
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

}  // namespace torchwick::lean

// The entry point is CPython's own, so `import` opens a lean binary like any other.
#define PYBIND11_MODULE(name, variable, ...)                                                  \
  static void C10_CONCATENATE(torchwick_fill_, name)(::pybind11::module_&);                   \
  extern "C" __attribute__((visibility("default"))) void* C10_CONCATENATE(PyInit_, name)() {  \
    static const tw_module definition = {                                                     \
        C10_STRINGIZE(name), ::torchwick::lean::module_flags(__VA_ARGS__), &torchwick_binary, \
        ::torchwick::lean::fill_module<C10_CONCATENATE(torchwick_fill_, name)>};              \
    const tw_table* table = torchwick_connect(1);                                             \
    return table != nullptr ? table->python_module(&definition) : nullptr;                    \
  }                                                                                           \
  void C10_CONCATENATE(torchwick_fill_, name)([[maybe_unused]] ::pybind11::module_ & variable)
