// py::module_ and py::arg for source that uses none of Python's objects, and so need not read them.
#pragma once

#include <torchwick_lean/def_parts.h>

namespace pybind11 {
inline namespace torchwick_v1 {
struct none {};
}  // namespace torchwick_v1
}  // namespace pybind11

namespace torchwick::lean {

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
  template <class... Guards>
  void apply(pybind11::call_guard<Guards...>) {}

  tw_parameter* next;
  const char* doc = nullptr;
  int32_t flags = 0;
};

template <class Callable, class... Given>
void define(tw_scope scope, uint32_t flags, const char* name, Callable& callable,
            const Given&... given) {
  using Binding = BindingOf<Callable, typename GuardIn<Given...>::Type>;
  constexpr size_t named = (size_t{0} + ... + std::is_same_v<Given, pybind11::arg>);
  static_assert(named == 0 || named == Binding::arity, "name every argument or none");
  tw_parameter parameters[named + 1];
  Extras extras = {parameters};
  (extras.apply(given), ...);
  tw_function function = Binding::describe(name, flags, callable);
  function.doc = extras.doc;
  function.parameters = named != 0 ? parameters : nullptr;
  check(torchwick_table->module_define(scope, &function));
}

}  // namespace torchwick::lean

namespace pybind11 {
inline namespace torchwick_v1 {

class module_ {
 public:
  explicit module_(tw_scope scope) : scope_(scope) {}
  torchwick::lean::Attribute attr(const char* name) const { return {scope_, name}; }
  torchwick::lean::Attribute doc() const { return attr("__doc__"); }

  template <class Callable, class... Extras>
  module_& def(const char* name, Callable callable, const Extras&... extras) {
    torchwick::lean::define(scope_, 0, name, callable, extras...);
    return *this;
  }
  template <class Callable, class Guard, class... Extras>
  module_& def(const char* name, torchwick::lean::WithTorchErrors<Callable, Guard> wrapped,
               const Extras&... extras) {
    if constexpr (std::is_void_v<Guard>) {
      torchwick::lean::define(scope_, TW_FUNCTION_TORCH_ERRORS, name, wrapped.callable, extras...);
    } else {
      torchwick::lean::define(scope_, TW_FUNCTION_TORCH_ERRORS, name, wrapped.callable,
                              call_guard<Guard>(), extras...);
    }
    return *this;
  }

  module_ def_submodule(const char* name, const char* doc = nullptr) {
    const tw_scope_definition definition = {TW_SCOPE_MODULE, 0,       name,   doc,
                                            nullptr,         nullptr, nullptr};
    tw_scope scope = nullptr;
    torchwick::lean::check(torchwick_table->scope_new(scope_, &definition, &scope));
    return module_(scope);
  }

 private:
  tw_scope scope_;
};

}  // namespace torchwick_v1
}  // namespace pybind11
