// py::class_ and py::enum_. module.h includes this.
//
// Any class or enumeration without a caster gets the one below, as in pybind11. Unless the type is
// borrowed, that caster calls a function which only binding the type defines. So a type that
// pybind11 would convert in some other way fails the link, and the build takes torch's headers.
#pragma once

#include <torchwick_lean/bound_facts.h>

namespace torchwick::lean {

template <class T>
struct Bound {
  friend const char* torchwick_name_of_bound(Bound);
  static const char* mangled_name() {
    if constexpr (is_borrowed<T>) {
      return typeid(T).name();
    } else {
      return torchwick_name_of_bound(Bound());
    }
  }
  static inline void* slot = nullptr;
  static constexpr tw_class description = {
      {std::is_enum_v<T> ? TW_ENUM : TW_OBJECT, is_borrowed<T> ? int32_t{TW_BORROWED} : 0,
       bytes_of<T>(), 0, nullptr},
      &slot,
      mangled_name};
  static constexpr const tw_type* items[] = {&description.type};

  static tw_value value(int64_t tag, const void* object) {
    tw_value result = make_span(tag, object, 0);
    result.bound = &description;
    return result;
  }
};

template <class T>
struct DefinesBound {
  [[gnu::used]] friend const char* torchwick_name_of_bound(Bound<T>) { return typeid(T).name(); }
};

template <class T, class>
struct Caster {
  static_assert(std::is_class_v<T> || std::is_enum_v<T>, "this type needs torch's own headers");
  static constexpr tw_type type = {Bound<T>::description.type.tag, 0, 0, 1, Bound<T>::items};
  static constexpr bool is_object = std::is_class_v<T>;

  static decltype(auto) read(const tw_value& value) {
    if constexpr (is_object) {
      return *static_cast<T*>(const_cast<void*>(value.p));
    } else {
      return static_cast<T>(value.i);
    }
  }
  static void add(tw_result result, const T& item) {
    tw_value value = Bound<T>::value(type.tag, __builtin_addressof(item));
    if constexpr (!is_object) {
      value.i = static_cast<int64_t>(item);
    }
    add_value(result, value);
  }
  template <class U = T, class = std::enable_if_t<std::is_class_v<U>>>
  static void add(tw_result result, std::common_type_t<T>&& item) {
    add_value(result, Bound<T>::value(TW_NEW_OBJECT, new T(static_cast<T&&>(item))));
  }
};

// An argument only: who owns a returned pointer depends on policies that are not offered.
template <class T>
struct Caster<T*, std::enable_if_t<CasterOf<T>::is_object>> {
  static constexpr tw_type type = {TW_OBJECT, TW_NULLABLE, 0, 1, CasterOf<T>::type.items};
  static T* read(const tw_value& value) { return static_cast<T*>(const_cast<void*>(value.p)); }
};

// The object stays where Python keeps it.
template <class Parameter, class Value>
struct Argument<
    Parameter, Value,
    std::enable_if_t<std::is_class_v<Value> &&
                     CasterOf<std::enable_if_t<std::is_class_v<Value>, Value>>::is_object>> {
  using Type = Value;
  explicit Argument(const tw_value& given) : value(Caster<Value>::read(given)) {}
  Value& value;
  Value& pass() { return value; }
};

// What a constructor gives.
template <class T>
struct Constructed {
  T* object;
};
template <class T>
struct Caster<Constructed<T>> : Caster<void> {
  static void add(tw_result result, Constructed<T> made) {
    add_value(result, Bound<T>::value(TW_NEW_OBJECT, made.object));
  }
};

constexpr bool holds_object(const tw_type& type) {
  bool found = type.tag == TW_OBJECT;
  for (int32_t i = 0; i < type.item_count; ++i) {
    found = found || holds_object(*type.items[i]);
  }
  return found;
}

// A method as a function whose first parameter is the object.
template <class T, class Callable>
Callable as_function(Callable callable) {
  return callable;
}
#define TORCHWICK_AS_FUNCTION(qualifier)                                                 \
  template <class T, class Result, class Class, class... Parameters, bool NoThrow>       \
  auto as_function(Result (Class::*method)(Parameters...) qualifier noexcept(NoThrow)) { \
    return [method](qualifier T& self, Parameters... arguments) -> Result {              \
      return (self.*method)(static_cast<Parameters&&>(arguments)...);                    \
    };                                                                                   \
  }
TORCHWICK_AS_FUNCTION()
TORCHWICK_AS_FUNCTION(const)
#undef TORCHWICK_AS_FUNCTION

template <class... Parameters>
struct Constructor {};
template <class Callable, class Signature = typename BindingOf<Callable>::Signature>
struct Factory {
  Callable make;
};

}  // namespace torchwick::lean

namespace pybind11 {
inline namespace torchwick_v1 {

struct arithmetic {};
struct module_local {};

template <class... Parameters>
torchwick::lean::Constructor<Parameters...> init() {
  return {};
}
template <class Callable>
torchwick::lean::Factory<Callable> init(Callable make) {
  return {make};
}

template <class T>
class class_ : public torchwick::lean::Scope, torchwick::lean::DefinesBound<T> {
  // pybind11 would give Python the most derived type.
  static_assert(!std::is_polymorphic_v<T>,
                "a class with virtual methods needs torch's own headers");

 public:
  class_(const Scope& parent, const char* name, const char* doc = nullptr)
      : Scope(open(parent, name, doc, 0)) {}
  class_(const Scope& parent, const char* name, module_local)
      : Scope(open(parent, name, nullptr, TW_BOUND_LOCAL)) {}

  template <class... Parameters, class... Extras>
  class_& def(torchwick::lean::Constructor<Parameters...>, const Extras&... extras) {
    const auto construct = [](Parameters... arguments) -> torchwick::lean::Constructed<T> {
      if constexpr (std::is_aggregate_v<T>) {
        return {new T{static_cast<Parameters&&>(arguments)...}};
      } else {
        return {new T(static_cast<Parameters&&>(arguments)...)};
      }
    };
    return add<0>(TW_FUNCTION_CONSTRUCTOR, "__init__", construct, extras...);
  }
  template <class Callable, class... Parameters, class... Extras>
  class_& def(torchwick::lean::Factory<Callable, T(Parameters...)> factory,
              const Extras&... extras) {
    const auto construct = [factory](Parameters... arguments) -> torchwick::lean::Constructed<T> {
      return {new T(factory.make(static_cast<Parameters&&>(arguments)...))};
    };
    return add<0>(TW_FUNCTION_CONSTRUCTOR, "__init__", construct, extras...);
  }
  template <class Callable, class... Extras>
  class_& def(const char* name, Callable callable, const Extras&... extras) {
    return add<1>(0, name, torchwick::lean::as_function<T>(callable), extras...);
  }
  template <class Callable, class... Extras>
  class_& def_static(const char* name, Callable callable, const Extras&... extras) {
    return add<0>(TW_FUNCTION_STATIC, name, callable, extras...);
  }

  template <class Getter>
  class_& def_property_readonly(const char* name, Getter getter, const char* doc = nullptr) {
    auto function = torchwick::lean::as_function<T>(getter);
    // pybind11 gives a view of such a member, which keeps the whole alive.
    static_assert(
        !torchwick::lean::holds_object(*torchwick::lean::BindingOf<decltype(function)>::result),
        "a property of a bound class's type needs torch's own headers");
    return add<1>(TW_FUNCTION_GETTER, name, function, doc);
  }
  template <class Getter, class Setter>
  class_& def_property(const char* name, Getter getter, Setter setter, const char* doc = nullptr) {
    def_property_readonly(name, getter, doc);
    return add<1>(TW_FUNCTION_SETTER, name, torchwick::lean::as_function<T>(setter));
  }
  template <class Member, class Class>
  class_& def_readonly(const char* name, const Member Class::* member, const char* doc = nullptr) {
    return def_property_readonly(
        name, [member](const T& self) -> const Member& { return self.*member; }, doc);
  }
  template <class Member, class Class>
  class_& def_readwrite(const char* name, Member Class::* member, const char* doc = nullptr) {
    def_readonly(name, member, doc);
    return add<1>(TW_FUNCTION_SETTER, name,
                  [member](T& self, const Member& value) { self.*member = value; });
  }

 private:
  static tw_error copy(const void* object, void** out) noexcept {
    try {
      *out = new T(*static_cast<const T*>(object));
      return nullptr;
    } catch (...) {
      return torchwick::lean::current_error();
    }
  }

  static tw_scope open(const Scope& parent, const char* name, const char* doc, uint32_t flags) {
    using Bound = torchwick::lean::Bound<T>;
    tw_scope_definition definition = {
        TW_SCOPE_CLASS,      flags | torchwick::lean::sharing_flags<T>(),          name,   doc,
        &Bound::description, [](void* object) { delete static_cast<T*>(object); }, nullptr};
    if constexpr (std::is_copy_constructible_v<T>) {
      definition.copy = copy;
    }
    return torchwick::lean::new_scope(parent.torchwick_scope(), definition);
  }

  template <size_t Unnamed, class Callable, class... Extras>
  class_& add(uint32_t flags, const char* name, Callable callable, const Extras&... extras) {
    torchwick::lean::define<Unnamed>(scope_, flags, name, callable, extras...);
    return *this;
  }
};

template <class T>
class enum_ : torchwick::lean::DefinesBound<T> {
  using Number = std::underlying_type_t<T>;
  static_assert(std::is_signed_v<Number> || sizeof(Number) < 8,
                "this enumeration needs torch's own headers");
  using Scope = torchwick::lean::Scope;

 public:
  enum_(const Scope& parent, const char* name, const char* doc = nullptr)
      : enum_(parent, name, doc, 0U) {}
  enum_(const Scope& parent, const char* name, module_local)
      : enum_(parent, name, nullptr, uint32_t{TW_BOUND_LOCAL}) {}
  enum_(const Scope& parent, const char* name, arithmetic, const char* doc = nullptr)
      : enum_(parent, name, doc, uint32_t{TW_ENUM_ARITHMETIC}) {}

  enum_& value(const char* name, T member, const char* doc = nullptr) {
    torchwick::lean::check(
        torchwick_table->enum_add(scope_, name, static_cast<int64_t>(member), doc));
    return *this;
  }
  enum_& export_values() { return value(nullptr, T()); }

 private:
  static constexpr uint32_t kFlags =
      torchwick::lean::sharing_flags<T>() |
      (std::is_convertible_v<T, Number> ? uint32_t{TW_ENUM_CONVERTIBLE} : 0U) |
      (std::is_signed_v<Number> ? 0U : uint32_t{TW_ENUM_UNSIGNED});

  enum_(const Scope& parent, const char* name, const char* doc, uint32_t flags)
      : scope_(torchwick::lean::new_scope(
            parent.torchwick_scope(),
            {TW_SCOPE_ENUM, flags | kFlags, name, doc, &torchwick::lean::Bound<T>::description,
             nullptr, nullptr})) {}

  tw_scope scope_;
};

}  // namespace torchwick_v1
}  // namespace pybind11
