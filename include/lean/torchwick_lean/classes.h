// py::class_ and py::enum_.
#pragma once

#include <torchwick_lean/py_function.h>

namespace torchwick::lean {

// What py::class_ needs to know of a holder. py_holders.h has the others than the default.
template <class Option>
struct Holder {
  static constexpr bool is_holder = false;
};
struct DefaultHolder {
  static constexpr bool is_holder = true;
  static constexpr bool is_shared = false;
  static constexpr decltype(tw_class_rules::hold) hold = nullptr;
};

template <class... Options>
struct HolderIn : DefaultHolder {};
template <class First, class... Rest>
struct HolderIn<First, Rest...>
    : std::conditional_t<Holder<First>::is_holder, Holder<First>, HolderIn<Rest...>> {};

// What a constructor gives: a T, a pointer to one, or a holder.
template <class T, class Made>
struct Constructed {
  Made made;
};
template <class T, class Made>
struct Caster<Constructed<T, Made>> : Caster<void> {
  static void add(tw_result result, Constructed<T, Made>&& given) {
    if constexpr (std::is_same_v<Made, T>) {
      BoundCaster<T>::add(result, std::move(given.made));
    } else if (!given.made) {
      throw pybind11::type_error("pybind11::init(): factory function returned nullptr");
    } else if constexpr (std::is_pointer_v<Made>) {
      Bound<T>::give(result, given.made);
    } else {
      Holder<Made>::template refer<T>(result, std::move(given.made));
    }
  }
};

template <class... Parameters>
struct Constructor {};
template <class Callable, class Signature = typename BindingOf<Callable>::Signature>
struct Factory {
  Callable make;
};
template <class Getter, class Setter>
struct Pickling {
  Getter get;
  Factory<Setter> set;
};

}  // namespace torchwick::lean

namespace pybind11 {

struct arithmetic {};
struct is_final {};
struct multiple_inheritance {};
struct module_local {
  constexpr explicit module_local(bool value = true) : value(value) {}
  bool value;
};

template <class... Parameters>
torchwick::lean::Constructor<Parameters...> init() {
  return {};
}
template <class Callable>
torchwick::lean::Factory<Callable> init(Callable make) {
  return {std::move(make)};
}
template <class Getter, class Setter>
torchwick::lean::Pickling<Getter, Setter> pickle(Getter get, Setter set) {
  return {std::move(get), {std::move(set)}};
}

template <class T, class... Options>
class class_;

}  // namespace pybind11

namespace torchwick::lean {

// Gathers what follows the name of a class or an enumeration.
template <class T>
struct ScopeDefinition {
  void apply(const char* text) { definition.doc = text; }
  void apply(pybind11::arithmetic) { definition.flags |= TW_ENUM_ARITHMETIC; }
  void apply(pybind11::module_local local) { definition.flags |= local.value ? TW_BOUND_LOCAL : 0; }
  void apply(pybind11::is_final) { rules.is_final = 1; }
  void apply(pybind11::multiple_inheritance) {}
  template <class Base, class... Options>
  void apply(const pybind11::class_<Base, Options...>&) {
    add_base<Base>();
  }

  template <class Option>
  void add_base() {
    if constexpr (!Holder<Option>::is_holder) {
      static_assert(std::is_base_of_v<Option, T>,
                    "this holder or trampoline needs torch's own headers");
      bases[rules.base_count++] = {&Bound<Option>::description, [](void* object) -> void* {
                                     return static_cast<Option*>(static_cast<T*>(object));
                                   }};
    }
  }

  tw_scope_definition definition;
  tw_base* bases = nullptr;
  tw_class_rules rules = {};
};

template <class Operator>
struct BoundOperator;

}  // namespace torchwick::lean

namespace pybind11 {

template <class T, class... Options>
class class_ : public object, torchwick::lean::DefinesBound<T> {
  template <class Made>
  using Constructed = torchwick::lean::Constructed<T, Made>;

 public:
  using type = T;

  template <class... Extras>
  class_(handle parent, const char* name, const Extras&... extras)
      : object(open(parent, name, extras...)) {}

  template <class... Parameters, class... Extras>
  class_& def(torchwick::lean::Constructor<Parameters...>, const Extras&... extras) {
    const auto construct = [](Parameters... arguments) -> Constructed<T*> {
      if constexpr (std::is_aggregate_v<T>) {
        return {new T{static_cast<Parameters&&>(arguments)...}};
      } else {
        return {new T(static_cast<Parameters&&>(arguments)...)};
      }
    };
    return add<0>(TW_FUNCTION_CONSTRUCTOR, "__init__", construct, extras...);
  }
  template <class Callable, class Signature, class... Extras>
  class_& def(torchwick::lean::Factory<Callable, Signature> factory, const Extras&... extras) {
    return add_factory("__init__", std::move(factory), extras...);
  }
  template <class Getter, class Setter>
  class_& def(torchwick::lean::Pickling<Getter, Setter> pickling) {
    def("__getstate__", std::move(pickling.get), pos_only());
    return add_factory("__setstate__", std::move(pickling.set));
  }
  template <class Operator, class... Extras>
  class_& def(const torchwick::lean::BoundOperator<Operator>& bound, const Extras&... extras) {
    return add<1>(0, bound.name, bound.template for_class<T>(), is_operator(), extras...);
  }
  template <class Callable, class... Extras>
  class_& def(const char* name, Callable callable, const Extras&... extras) {
    return add<1>(0, name, torchwick::lean::as_function<T>(std::move(callable)), extras...);
  }
  template <class Callable, class... Extras>
  class_& def_static(const char* name, Callable callable, const Extras&... extras) {
    return add<0>(TW_FUNCTION_STATIC, name, std::move(callable), extras...);
  }

  template <class Getter, class... Extras>
  class_& def_property_readonly(const char* name, Getter getter, const Extras&... extras) {
    static_assert(((std::is_convertible_v<Extras, const char*> ||
                    std::is_same_v<Extras, return_value_policy>) &&
                   ...),
                  "this property needs torch's own headers");
    return add<1>(TW_FUNCTION_GETTER, name, torchwick::lean::as_function<T>(std::move(getter)),
                  return_value_policy::reference_internal, extras...);
  }
  template <class Getter, class Setter, class... Extras>
  class_& def_property(const char* name, Getter getter, [[maybe_unused]] Setter setter,
                       const Extras&... extras) {
    def_property_readonly(name, std::move(getter), extras...);
    if constexpr (!std::is_null_pointer_v<Setter>) {
      add_setter(name, torchwick::lean::as_function<T>(std::move(setter)));
    }
    return *this;
  }
  template <class Member, class Class, class... Extras>
  class_& def_readonly(const char* name, const Member Class::* member, const Extras&... extras) {
    return def_property_readonly(
        name, [member](const T& self) -> const Member& { return self.*member; }, extras...);
  }
  template <class Member, class Class, class... Extras>
  class_& def_readwrite(const char* name, Member Class::* member, const Extras&... extras) {
    def_readonly(name, member, extras...);
    return add<1>(TW_FUNCTION_SETTER, name,
                  [member](T& self, const Member& value) { self.*member = value; });
  }

 private:
  template <class... Extras>
  static object open(handle parent, const char* name, const Extras&... extras) {
    using Holder = torchwick::lean::HolderIn<Options...>;
    tw_base bases[sizeof...(Options) + sizeof...(Extras) + 1];
    torchwick::lean::ScopeDefinition<T> scope = {
        {TW_SCOPE_CLASS, torchwick::lean::sharing_flags<T>(), name, nullptr,
         &torchwick::lean::Bound<T>::description, nullptr, nullptr},
        bases,
        {bases, 0, Holder::is_shared, 0, std::is_polymorphic_v<T>, Holder::hold}};
    if constexpr (std::is_base_of_v<torchwick::lean::DefaultHolder, Holder>) {
      scope.definition.destroy = [](void* held) { delete static_cast<T*>(held); };
    }
    (scope.template add_base<Options>(), ...);
    (scope.apply(extras), ...);
    tw_scope made = nullptr;
    torchwick::lean::ask_runtime(torchwick::lean::python()->class_new,
                                 torchwick::lean::Definition::scope_of(parent), &scope.definition,
                                 &scope.rules, &made);
    return torchwick::lean::object_of(made);
  }

  template <class Callable, class Made, class... Parameters, class... Extras>
  class_& add_factory(const char* name,
                      torchwick::lean::Factory<Callable, Made(Parameters...)> factory,
                      const Extras&... extras) {
    auto construct = [make = std::move(factory.make)](Parameters... arguments) mutable {
      return Constructed<Made>{make(static_cast<Parameters&&>(arguments)...)};
    };
    return add<0>(TW_FUNCTION_CONSTRUCTOR, name, std::move(construct), extras...);
  }

  // What a setter returns is dropped, so it needs no Python form.
  template <class Callable, class Result, class Self, class Value>
  void add_setter(const char* name,
                  torchwick::lean::Factory<Callable, Result(Self, Value)> setter) {
    add<1>(TW_FUNCTION_SETTER, name,
           [set = std::move(setter.make)](Self self, Value value) mutable {
             static_cast<void>(set(static_cast<Self&&>(self), static_cast<Value&&>(value)));
           });
  }
  template <class Callable>
  void add_setter(const char* name, Callable setter) {
    add_setter(name, init(std::move(setter)));
  }

  template <size_t Unnamed, class Callable, class... Extras>
  class_& add(uint32_t flags, const char* name, Callable callable, const Extras&... extras) {
    torchwick::lean::define_in<Unnamed>(*this, flags, name, std::move(callable), extras...);
    return *this;
  }
};

template <class T>
class enum_ : public object, torchwick::lean::DefinesBound<T> {
  using Number = std::underlying_type_t<T>;
  static_assert(std::is_signed_v<Number> || sizeof(Number) < 8,
                "this enumeration needs torch's own headers");

 public:
  template <class... Extras>
  enum_(handle parent, const char* name, const Extras&... extras)
      : object(open(parent, name, extras...)) {}

  enum_& value(const char* name, T member, const char* doc = nullptr) {
    torchwick::lean::ask_runtime(torchwick_table->enum_add,
                                 torchwick::lean::Definition::scope_of(*this), name,
                                 static_cast<int64_t>(member), doc);
    return *this;
  }
  enum_& export_values() { return value(nullptr, T()); }

 private:
  template <class... Extras>
  static object open(handle parent, const char* name, const Extras&... extras) {
    constexpr uint32_t flags =
        torchwick::lean::sharing_flags<T>() |
        (std::is_convertible_v<T, Number> ? uint32_t{TW_ENUM_CONVERTIBLE} : 0U) |
        (std::is_signed_v<Number> ? 0U : uint32_t{TW_ENUM_UNSIGNED});
    torchwick::lean::ScopeDefinition<T> scope = {{TW_SCOPE_ENUM, flags, name, nullptr,
                                                  &torchwick::lean::Bound<T>::description, nullptr,
                                                  nullptr}};
    (scope.apply(extras), ...);
    return torchwick::lean::open_scope(parent, scope.definition);
  }
};

}  // namespace pybind11
