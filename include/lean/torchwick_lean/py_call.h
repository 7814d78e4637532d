// Calling Python's objects, with arguments by place, by name and unpacked.
#pragma once

#include <torchwick_lean/py_cast.h>

namespace pybind11 {

struct arg_v;

struct arg {
  constexpr explicit arg(const char* name = nullptr) : name(name) {}
  template <class T>
  arg_v operator=(T&& value) const;
  arg& noconvert(bool flag = true) { return set(TW_PARAMETER_EXACT, flag); }
  arg& none(bool flag = true) { return set(TW_PARAMETER_NOT_NONE, !flag); }

  const char* name;
  int32_t torchwick_flags = 0;

 private:
  arg& set(int32_t bit, bool is_on) {
    torchwick_flags = is_on ? torchwick_flags | bit : torchwick_flags & ~bit;
    return *this;
  }
};

// With a value that has no Python form, it fails only when it is used.
struct arg_v : arg {
  template <class T>
  arg_v(const arg& named, T&& given, const char* descr = nullptr)
      : arg(named),
        value(torchwick::lean::converted(static_cast<T&&>(given), return_value_policy::automatic)),
        descr(descr),
        torchwick_type(&typeid(T)) {
    if (!value) {
      PyErr_Clear();
    }
  }
  template <class T>
  arg_v(const char* name, T&& given, const char* descr = nullptr)
      : arg_v(arg(name), static_cast<T&&>(given), descr) {}
  arg_v& noconvert(bool flag = true) { return arg::noconvert(flag), *this; }
  arg_v& none(bool flag = true) { return arg::none(flag), *this; }

  object value;
  const char* descr;
  const std::type_info* torchwick_type;
};

template <class T>
arg_v arg::operator=(T&& value) const {
  return {*this, static_cast<T&&>(value)};
}

inline namespace literals {
constexpr arg operator""_a(const char* name, size_t) { return arg(name); }
}  // namespace literals

}  // namespace pybind11

namespace torchwick::lean {

template <>
inline constexpr bool is_keyword<pybind11::arg_v> = true;

class PythonArguments {
 public:
  template <class... Arguments>
  explicit PythonArguments([[maybe_unused]] return_value_policy policy, Arguments&&... arguments) {
    (add(policy, static_cast<Arguments&&>(arguments)), ...);
  }

  pybind11::tuple positional() const { return positional_; }
  const pybind11::dict& keywords() const { return keywords_; }

 private:
  template <class T>
  void add(return_value_policy policy, T&& argument) {
    using Plain = std::decay_t<T>;
    if constexpr (std::is_same_v<Plain, Unpacked>) {
      for (const handle item : argument.items ? argument.items : pybind11::tuple()) {
        positional_.append(item);
      }
    } else if constexpr (std::is_same_v<Plain, UnpackedKeywords>) {
      for (const auto& [name, value] :
           argument.keywords ? pybind11::reinterpret_borrow<pybind11::dict>(argument.keywords)
                             : pybind11::dict()) {
        add_keyword(pybind11::str(name), value);
      }
    } else if constexpr (std::is_same_v<Plain, pybind11::arg_v>) {
      if (argument.name == nullptr) {
        throw pybind11::type_error(
            "Got kwargs without a name; only named arguments may be passed via py::arg() to a "
            "python function call.");
      }
      add_keyword(argument.name,
                  argument.value ? argument.value : refuse(argument.name, argument.torchwick_type));
    } else {
      const object value = converted(static_cast<T&&>(argument), policy);
      positional_.append(value ? value : refuse(std::to_string(positional_.size()), &typeid(T)));
    }
  }

  [[noreturn]] static object refuse(const std::string& name, const std::type_info* type) {
    throw pybind11::cast_error("Unable to convert call argument '" + name +
                               (kDetailedErrors
                                    ? "' of type '" + demangled(*type) + "' to Python object"
                                    : std::string("' to Python object ") + kHowToSeeDetails));
  }

  void add_keyword(const pybind11::str& name, handle value) {
    if (keywords_.contains(name)) {
      throw pybind11::type_error("Got multiple values for keyword argument " +
                                 (kDetailedErrors ? "'" + readable(name) + "'" : kHowToSeeDetails));
    }
    keywords_[name] = value;
  }

  pybind11::list positional_;
  pybind11::dict keywords_;
};

template <class... Arguments>
object call_python(PyObject* function, return_value_policy policy, Arguments&&... arguments) {
#ifndef NDEBUG
  if (PyGILState_Check() == 0) {
    pybind11::pybind11_fail("pybind11::object_api<>::operator() PyGILState_Check() failure.");
  }
#endif
  const PythonArguments given(policy, static_cast<Arguments&&>(arguments)...);
  return taken(PyObject_Call(function, given.positional().ptr(), given.keywords().ptr()));
}

template <class... Keywords>
object keywords_of(Keywords&&... keywords) {
  return PythonArguments(return_value_policy::automatic_reference, keywords...).keywords();
}

// What py::make_tuple gives, whose signature shows its items.
template <class... Items>
class TupleOf : public pybind11::tuple {
 public:
  using tuple::tuple;
  static constexpr auto torchwick_name =
      pybind11::detail::const_name(sizeof...(Items) == 0 ? "tuple[()" : "tuple[") +
      joined(", ", AnnotationOf<std::decay_t<Items>>()...) + pybind11::detail::const_name("]");
};

}  // namespace torchwick::lean

namespace pybind11 {

template <return_value_policy Policy = return_value_policy::automatic_reference, class... Items>
torchwick::lean::TupleOf<Items...> make_tuple(Items&&... items) {
  tuple made =
      torchwick::lean::PythonArguments(Policy, static_cast<Items&&>(items)...).positional();
  return {made.release(), object::stolen_t()};
}

template <return_value_policy Policy = return_value_policy::automatic_reference, class... Arguments>
void print(Arguments&&... arguments) {
  const object builtins = torchwick::lean::taken(PyImport_ImportModule("builtins"));
  torchwick::lean::call_python(builtins.attr("print").ptr(), Policy,
                               static_cast<Arguments&&>(arguments)...);
}

}  // namespace pybind11
