// py::cast, the source's own casters, more containers, callbacks, and the kinds of parameter.
#pragma once

struct Celsius {
  double degrees;
};
template <class T>
struct Boxed {
  T item;
};
struct NeverReturned {};

namespace pybind11::detail {

template <>
struct type_caster<Celsius> {
  PYBIND11_TYPE_CASTER(Celsius, io_name("Degrees", "str"));
  bool load(handle source, bool convert) {
    if (isinstance<bytes>(source)) {
      throw value_error("no bytes");
    }
    if (!isinstance<py::float_>(source) && !(convert && isinstance<str>(source))) {
      return false;
    }
    value.degrees = py::float_(reinterpret_borrow<object>(source));
    return true;
  }
  static handle cast(Celsius given, return_value_policy, handle) {
    return str("{} C").format(given.degrees).release();
  }
};

template <class T>
struct type_caster<Boxed<T>> {
  PYBIND11_TYPE_CASTER(Boxed<T>, _("Box[") + make_caster<T>::name + const_name("]"));
  bool load(handle source, bool convert) {
    make_caster<T> inner;
    if (!inner.load(source, convert)) {
      return false;
    }
    value.item = cast_op<T&&>(std::move(inner));
    return true;
  }
  static handle cast(const Boxed<T>& given, return_value_policy policy, handle parent) {
    return make_caster<T>::cast(given.item, policy, parent);
  }
};

template <>
struct type_caster<NeverReturned> {
  static constexpr auto name = const_name("Never");
  static handle cast(NeverReturned, return_value_policy, handle) {
    PyErr_SetString(PyExc_KeyError, "why");
    return {};
  }
};

// One for a type that has a caster already.
template <>
struct type_caster<std::vector<short>> {
  PYBIND11_TYPE_CASTER(std::vector<short>, const_name("Shorts"));
  bool load(handle source, bool) { return value.resize(len(source)), true; }
  static handle cast(const std::vector<short>& given, return_value_policy, handle) {
    return py::int_(given.size()).release();
  }
};

}  // namespace pybind11::detail

inline void define_casters(py::module_& m) {
#define CAST(name, ...) GIVES(cast_##name, py::cast(py::cast<__VA_ARGS__>(x)))
  CAST(int, int), CAST(byte, uint8_t), CAST(bool, bool), CAST(double, double);
  CAST(list, std::vector<int>), CAST(optional, std::optional<int>), CAST(own, Celsius);
  CAST(owns, std::vector<Celsius>), CAST(pair, std::pair<int, py::object>);
#undef CAST
  GIVES(cast_text, py::cast(x.cast<std::string>()));
  GIVES(cast_to_list, x.cast<py::list>());
  ON(
      cast_catching, try { return py::cast(x.cast<std::vector<Celsius>>()); } catch (
                         const py::value_error&) { return py::str("caught"); });

  m.def("take_own", echo<Celsius>);
  m.def("take_own_or_text", [](const Celsius&) { return "own"; });
  m.def("take_own_or_text", [](const std::string&) { return "text"; });
  m.def("take_nested", echo<std::map<std::string, Boxed<std::optional<Celsius>>>>);
  m.def("take_boxed", echo<Boxed<std::vector<int>>>);
  m.def("take_shorts", echo<std::vector<short>>);
  m.def("never_returned", [] { return std::vector<NeverReturned>(1); });
  m.def("take_char", echo<char>);
  m.def("take_set", echo<std::set<int>>);
  m.def("take_deque", echo<std::deque<int>>);
  m.def("take_linked", echo<std::list<double>>);
  m.def("take_variant", echo<std::variant<std::monostate, bool, int, std::string, Celsius>>);

  m.def("take_callback", [](const std::function<double(int, const std::string&)>& callback) {
    const py::gil_scoped_release released;
    return callback ? std::function(callback)(1, "a") : -1.0;
  });
  m.def("give_callback", [](py::object kept) -> std::function<py::object(int)> {
    if (kept.is_none()) {
      return nullptr;
    }
    return [kept](int) { return kept; };
  });
}

inline void define_parameters(py::module_& m) {
  m.def("rest", [](int a, const py::args& rest, const py::kwargs& named) {
    return py::make_tuple(a, rest, named);
  });
  m.def(
      "named_rest",
      [](int a, const py::args& rest, int b, const py::kwargs& named) {
        return py::make_tuple(a, rest, b, named);
      },
      "a"_a, "b"_a = 2);
  m.def("only_keywords", [](const py::kwargs& named) { return named; });
  m.def(
      "placed", [](int a, int b, int c) { return a + b + c; }, "a"_a = 1, py::pos_only(),
      py::arg_v("b", 10, "ten"), py::kw_only(), "c"_a = 100);
  m.def(
      "unnamed", [](double a, const py::object& b) { return py::make_tuple(a, b); },
      py::arg().noconvert(), "b"_a.none(false) = py::list());
}
