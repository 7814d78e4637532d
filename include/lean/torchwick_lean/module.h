// PYBIND11_MODULE and m.def.
#pragma once

#include <math.h>
#include <torchwick_lean/binding.h>

#ifdef TORCHWICK_USES_GIL
#include <torchwick_lean/guard.h>
#endif

namespace pybind11 {
inline namespace torchwick_v1 {

struct none {};
struct mod_gil_not_used {};
struct kw_only {};
template <class Guard>
struct call_guard {};

#ifdef TORCHWICK_USES_GIL
struct gil_scoped_release : private torchwick::lean::Guard {
  gil_scoped_release() : Guard(TW_GUARD_RELEASE_GIL) {}
};
struct gil_scoped_acquire : private torchwick::lean::Guard {
  gil_scoped_acquire() : Guard(TW_GUARD_ACQUIRE_GIL) {}
};
#endif

}  // namespace torchwick_v1
}  // namespace pybind11

namespace torchwick::lean {

// What torch::wrap_pybind_function gives.
template <class Callable, class Guard>
struct WithTorchErrors {
  Callable callable;
};

// A default argument or an attribute. The copy of one that is not a plain value is never freed.
template <class T>
tw_value constant(const T& value) {
  if constexpr (std::is_same_v<T, pybind11::none> || std::is_same_v<T, std::nullopt_t> ||
                std::is_null_pointer_v<T>) {
    return make_value(TW_NONE);
  } else if constexpr (is_number<T>) {
    return make_number(value);
  } else if constexpr (std::is_array_v<T>) {
    return Text(value).value;
  } else {
    const auto add = [](const void* object, tw_result result) noexcept -> tw_error {
      try {
        Caster<T>::add(result, *static_cast<const T*>(object));
        return nullptr;
      } catch (...) {
        return current_error();
      }
    };
    return make_span(TW_DEFERRED, new tw_deferred{new T(value), add}, 0);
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
    with_default.parameter.flags |= TW_PARAMETER_DEFAULT;
    with_default.parameter.default_value = torchwick::lean::constant(value);
    return with_default;
  }
  arg& noconvert() {
    parameter.flags |= TW_PARAMETER_EXACT;
    return *this;
  }
  arg& none(bool allowed = true) {
    parameter.flags |= allowed ? 0 : TW_PARAMETER_NOT_NONE;
    return *this;
  }
  tw_parameter parameter;
};

inline namespace literals {
inline arg operator""_a(const char* name, size_t) { return arg(name); }
}  // namespace literals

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

// Collects what follows the function in a `def`.
struct Extras {
  TORCHWICK_INLINE void apply(const char* text) { doc = text; }
  TORCHWICK_INLINE void apply(pybind11::kw_only) { flags = TW_PARAMETER_KEYWORD_ONLY; }
  void apply(const pybind11::arg& named) {
    *next = named.parameter;
    next++->flags |= flags;
  }
  template <class Guard>
  void apply(pybind11::call_guard<Guard>) {}

  tw_parameter* next;
  const char* doc = nullptr;
  int32_t flags = 0;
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

// The first `Unnamed` parameters, which is to say a method's object, take no py::arg.
template <size_t Unnamed, class Callable, class... Given>
void define(tw_scope scope, uint32_t flags, const char* name, Callable& callable,
            const Given&... given) {
  using Binding = BindingOf<Callable, typename GuardIn<Given...>::Type>;
  constexpr size_t named = (size_t{0} + ... + std::is_same_v<Given, pybind11::arg>);
  static_assert(named == 0 || Unnamed + named == Binding::arity, "name every argument or none");
  tw_parameter parameters[named + 1];
  parameters[0] = {"self", 0, {}};
  Extras extras = {parameters + Unnamed};
  (extras.apply(given), ...);
  tw_function function = Binding::describe(name, flags, callable);
  function.doc = extras.doc;
  function.parameters = named != 0 ? parameters : nullptr;
  check(torchwick_table->module_define(scope, &function));
}

inline tw_scope new_scope(tw_scope parent, const tw_scope_definition& definition) {
  tw_scope scope = nullptr;
  check(torchwick_table->scope_new(parent, &definition, &scope));
  return scope;
}

// A module, a class or an enumeration.
class Scope {
 public:
  explicit Scope(tw_scope scope) : scope_(scope) {}
  Attribute attr(const char* name) const { return {scope_, name}; }
  Attribute doc() const { return attr("__doc__"); }
  tw_scope torchwick_scope() const { return scope_; }

 protected:
  tw_scope scope_;
};

}  // namespace torchwick::lean

namespace pybind11 {
inline namespace torchwick_v1 {

class module_ : public torchwick::lean::Scope {
 public:
  using Scope::Scope;

  template <class Callable, class... Extras>
  module_& def(const char* name, Callable callable, const Extras&... extras) {
    torchwick::lean::define<0>(scope_, 0, name, callable, extras...);
    return *this;
  }
  template <class Callable, class Guard, class... Extras>
  module_& def(const char* name, torchwick::lean::WithTorchErrors<Callable, Guard> wrapped,
               const Extras&... extras) {
    if constexpr (std::is_void_v<Guard>) {
      torchwick::lean::define<0>(scope_, TW_FUNCTION_TORCH_ERRORS, name, wrapped.callable,
                                 extras...);
    } else {
      torchwick::lean::define<0>(scope_, TW_FUNCTION_TORCH_ERRORS, name, wrapped.callable,
                                 call_guard<Guard>(), extras...);
    }
    return *this;
  }

  module_ def_submodule(const char* name, const char* doc = nullptr) {
    return module_(torchwick::lean::new_scope(
        scope_, {TW_SCOPE_MODULE, 0, name, doc, nullptr, nullptr, nullptr}));
  }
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
  extern "C" C10_EXPORT void* C10_CONCATENATE(PyInit_, name)() {                              \
    static const tw_module definition = {                                                     \
        C10_STRINGIZE(name), ::torchwick::lean::module_flags(__VA_ARGS__), &torchwick_binary, \
        ::torchwick::lean::fill_module<C10_CONCATENATE(torchwick_fill_, name)>};              \
    const tw_table* table = torchwick_connect(1);                                             \
    return table != nullptr ? table->python_module(&definition) : nullptr;                    \
  }                                                                                           \
  void C10_CONCATENATE(torchwick_fill_, name)([[maybe_unused]] ::pybind11::module_ & variable)

#ifdef TORCHWICK_USES_CLASSES
#include <torchwick_lean/classes.h>
#endif
