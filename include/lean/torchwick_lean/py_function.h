// Binding a function with all that may follow it in a `def`, and py::module_ as an object.
#pragma once

#include <torchwick_lean/def_parts.h>
#include <torchwick_lean/py_call.h>

namespace pybind11 {

struct pos_only {};
struct is_operator {};
template <size_t Keeper, size_t Kept>
struct keep_alive {};
struct name {
  explicit name(const char* value) : value(value) {}
  const char* value;
};
struct doc {
  explicit doc(const char* value) : value(value) {}
  const char* value;
};

}  // namespace pybind11

namespace torchwick::lean {

// A method as a function whose first parameter is the object, as a T or else as its own class.
template <class T, class Callable,
          class = std::enable_if_t<!std::is_member_function_pointer_v<Callable>>>
Callable as_function(Callable callable) {
  return callable;
}
#define TORCHWICK_AS_FUNCTION(qualifier, reference)                              \
  template <class T, class Result, class Class, class... Parameters>             \
  auto as_function(Result (Class::*method)(Parameters...) qualifier reference) { \
    using Self = std::conditional_t<std::is_void_v<T>, Class, T>;                \
    return [method](qualifier Self& self, Parameters... arguments) -> Result {   \
      return (self.*method)(static_cast<Parameters&&>(arguments)...);            \
    };                                                                           \
  }
TORCHWICK_AS_FUNCTION(, )
TORCHWICK_AS_FUNCTION(const, )
TORCHWICK_AS_FUNCTION(, &)
TORCHWICK_AS_FUNCTION(const, &)
#undef TORCHWICK_AS_FUNCTION

// Gathers what follows the function. The arrays are the caller's, with room for all of it.
struct Definition {
  void apply(const char* text) { function.doc = text; }
  void apply(pybind11::doc text) { function.doc = text.value; }
  void apply(pybind11::name text) { function.name = text.value; }
  void apply(return_value_policy policy) { rules.policy = static_cast<int32_t>(policy); }
  void apply(pybind11::is_operator) { rules.is_operator = 1; }
  void apply(pybind11::pos_only) { rules.positional_only = next; }
  void apply(pybind11::kw_only) { flags = TW_PARAMETER_KEYWORD_ONLY; }
  template <class... Guards>
  void apply(pybind11::call_guard<Guards...>) {}
  template <size_t Keeper, size_t Kept>
  void apply(pybind11::keep_alive<Keeper, Kept>) {
    kept[ptrdiff_t{2} * rules.kept_count] = Keeper;
    kept[(ptrdiff_t{2} * rules.kept_count++) + 1] = Kept;
  }
  void apply(const pybind11::arg& named) {
    // py::args takes no name, and those after it can only be given by theirs.
    if (const tw_type& type = *function.arguments->items[next];
        type.tag == TW_PYTHON && type.bytes == TW_REST_POSITIONAL) {
      flags = TW_PARAMETER_KEYWORD_ONLY;
      ++next;
    }
    parameters[next++] = {named.name, named.torchwick_flags | flags, {}};
    function.parameters = parameters;
  }
  void apply(const pybind11::arg_v& named) {
    if (!named.value) {
      pybind11::pybind11_fail(
          "arg(): could not convert default argument into a Python object (type not registered "
          "yet?).");
    }
    apply(static_cast<const pybind11::arg&>(named));
    parameters[next - 1].flags |= TW_PARAMETER_DEFAULT;
    parameters[next - 1].default_value = make_span(TW_PYTHON, named.value.ptr(), 0);
    texts[next - 1] = named.descr;
  }

  // Gives the function only if `scope` is null.
  object finish(handle scope) {
    rules.kept = kept;
    rules.default_texts = texts;
    void* made = nullptr;
    ask_runtime(python()->define, scope_of(scope), &function, &rules, &made);
    return pybind11::reinterpret_steal<object>(static_cast<PyObject*>(made));
  }

  static tw_scope scope_of(handle scope) {
    tw_scope found = nullptr;
    ask_runtime(python()->scope_of, scope.ptr(), &torchwick_binary, &found);
    return found;
  }

  tw_function function;
  tw_parameter* parameters;
  const char** texts;
  int32_t* kept;
  int32_t next;
  tw_call_rules rules = {};
  int32_t flags = 0;
};

constexpr size_t count_named_parameters(const tw_type& arguments) {
  size_t count = 0;
  for (int32_t i = 0; i < arguments.item_count; ++i) {
    count += arguments.items[i]->tag == TW_PYTHON && arguments.items[i]->bytes != 0 ? 0 : 1;
  }
  return count;
}

// The first `Unnamed` parameters, which is to say a method's object, take no py::arg.
template <size_t Unnamed, class Callable, class... Extras>
object define_in(handle scope, uint32_t flags, const char* name, Callable callable,
                 const Extras&... extras) {
  using Binding = BindingOf<Callable, typename GuardIn<Extras...>::Type>;
  constexpr size_t named = (size_t{0} + ... + std::is_base_of_v<pybind11::arg, Extras>);
  static_assert(named == 0 || Unnamed + named == count_named_parameters(*Binding::arguments),
                "name every argument or none");
  tw_parameter parameters[Binding::arity + 1] = {{Unnamed != 0 ? "self" : nullptr, 0, {}}};
  const char* texts[Binding::arity + 1] = {};
  int32_t kept[(2 * sizeof...(Extras)) + 1];
  Definition definition = {Binding::describe(name, flags, callable), parameters, texts, kept,
                           Unnamed};
  definition.rules.release = [](void* closure) { delete static_cast<Callable*>(closure); };
  (definition.apply(extras), ...);
  return definition.finish(scope);
}

template <size_t Unnamed, class Callable, class Guard, class... Extras>
object define_in(handle scope, uint32_t flags, const char* name,
                 WithTorchErrors<Callable, Guard> wrapped, const Extras&... extras) {
  if constexpr (std::is_void_v<Guard>) {
    return define_in<Unnamed>(scope, flags | TW_FUNCTION_TORCH_ERRORS, name, wrapped.callable,
                              extras...);
  } else {
    return define_in<Unnamed>(scope, flags | TW_FUNCTION_TORCH_ERRORS, name, wrapped.callable,
                              pybind11::call_guard<Guard>(), extras...);
  }
}

inline object object_of(tw_scope scope) {
  return borrowed(static_cast<PyObject*>(python()->scope_object(scope)));
}

inline object open_scope(handle parent, const tw_scope_definition& definition) {
  tw_scope scope = nullptr;
  ask_runtime(torchwick_table->scope_new, Definition::scope_of(parent), &definition, &scope);
  return object_of(scope);
}

}  // namespace torchwick::lean

namespace pybind11 {

class cpp_function : public function {
 public:
  cpp_function() = default;
  template <class Callable, class... Extras,
            std::enable_if_t<!torchwick::lean::is_python_object<Callable>, int> = 0>
  cpp_function(Callable callable, const Extras&... extras)
      : function(torchwick::lean::define_in<0>(
            handle(), 0, "", torchwick::lean::as_function<void>(std::move(callable)), extras...)) {}
};

class module_ : public object {
  TORCHWICK_CHECKS(module_, object, "types.ModuleType", PyModule_Check)
  module_() = default;
  explicit module_(tw_scope scope) : object(torchwick::lean::object_of(scope)) {}

  static module_ import(const char* name) {
    return {torchwick::lean::unless_null(PyImport_ImportModule(name)), stolen_t()};
  }

  template <class Callable, class... Extras>
  module_& def(const char* name, Callable callable, const Extras&... extras) {
    torchwick::lean::define_in<0>(
        *this, 0, name, torchwick::lean::as_function<void>(std::move(callable)), extras...);
    return *this;
  }
  module_ def_submodule(const char* name, const char* doc = nullptr) {
    return torchwick::lean::open_scope(*this,
                                       {TW_SCOPE_MODULE, 0, name, doc, nullptr, nullptr, nullptr});
  }
  void add_object(const char* name, handle value, bool overwrite = false) {
    if (!overwrite && hasattr(*this, name)) {
      pybind11_fail(
          std::string(
              "Error during initialization: multiple incompatible definitions with name \"") +
          name + "\"");
    }
    attr(name) = value;
  }
};

}  // namespace pybind11
