// How Python values become arguments and results.
#pragma once

template <class T>
T echo(T value) {
  return value;
}

inline void define_arguments(py::module_& m) {
  m.def("take_int", echo<int>);
  m.def("take_long", echo<int64_t>);
  m.def("take_byte", echo<uint8_t>);
  m.def("take_size", echo<size_t>);
  m.def("take_float", echo<float>);
  m.def("take_double", echo<double>);
  m.def("take_bool", echo<bool>);
  m.def("take_string", echo<std::string>);
  m.def("take_tensor", echo<Tensor>);
  m.def("take_optional_tensor", echo<std::optional<Tensor>>);
  m.def("take_optional_int", echo<c10::optional<int64_t>>);
  m.def("take_ints", echo<std::vector<int64_t>>);
  m.def("take_floats", echo<std::vector<float>>);
  m.def("take_tensors", echo<std::vector<Tensor>>);
  m.def("take_nested", echo<std::vector<std::vector<int>>>);
  m.def("take_tuple", echo<std::tuple<int, int>>);
  m.def("take_pair", echo<std::pair<double, std::string>>);
  m.def("take_int_array", [](at::IntArrayRef sizes) { return sizes.vec(); });
  m.def("take_pointer", [](const float* number) { return number != nullptr ? *number : -1.0F; });
  m.def("take_overloaded", [](double) { return std::string("double"); });
  m.def("take_overloaded", [](int) { return std::string("int"); }, "The second.");
  m.def("take_overloaded", [](const Tensor&) { return std::string("tensor"); });
  m.def(
      "named",
      [](int a, double b, const std::optional<Tensor>& c, const std::string& d) {
        return c10::str(a, b, c.has_value(), d);
      },
      "Has names.", py::arg("a"), py::arg("b") = 2.5, py::arg("c") = py::none(),
      py::arg("d") = "text");
  m.attr("answer") = 42;
  m.doc() = "The module's docstring.";
}
