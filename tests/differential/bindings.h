// Classes, enumerations, submodules, the GIL and the finer points of arguments.
#pragma once

// NOLINTNEXTLINE(cppcoreguidelines-use-enum-class): one that converts to int is under test
enum Plain : uint8_t { kSlow = 0, kFast = 3 };
enum class Scoped : int8_t { kLow = -1, kHigh = 1 };

struct Counter {
  explicit Counter(int start, std::string label = "none") : count(start), label(std::move(label)) {
    ++alive;
  }
  Counter(const Counter& other) : count(other.count), label(other.label) { ++alive; }
  Counter& operator=(const Counter&) = default;
  ~Counter() { --alive; }

  Counter& add(int step) {
    count += step;
    return *this;
  }
  Counter& add(const Counter& other) { return add(other.count); }
  Tensor scaled(const Tensor& x) const noexcept { return x * count; }

  static inline int alive = 0;
  int count;
  std::string label;
  Scoped level = Scoped::kLow;
};

struct Point {
  double x;
  double y;
};
struct Unmakeable : torch::CustomClassHolder {};
struct Sole {
  std::unique_ptr<int> number = std::make_unique<int>(4);
};

inline void define_classes(py::module_& m) {
  using namespace pybind11::literals;
  py::enum_<Plain>(m, "Plain", py::arithmetic(), "Speeds.")
      .value("slow", kSlow)
      .value("fast", kFast, "Quick.")
      .export_values();
  py::enum_<Scoped>(m, "Scoped").value("low", Scoped::kLow).value("high", Scoped::kHigh);
  py::class_<Counter>(m, "Counter", "Counts.")
      .def(py::init<int, std::string>(), "start"_a, "label"_a = std::string("plain"))
      .def(py::init([](const Tensor& x) { return Counter(static_cast<int>(x.numel())); }))
      .def("add", py::overload_cast<int>(&Counter::add), "Adds.", py::arg("step") = 1)
      .def("add", py::overload_cast<const Counter&>(&Counter::add))
      .def("scaled", &Counter::scaled, py::call_guard<py::gil_scoped_release>())
      .def("__repr__",
           [](const Counter& self) {
             return c10::str("Counter(", self.count, ", ", self.label, ")");
           })
      .def("__eq__", [](const Counter& a, const Counter& b) { return a.count == b.count; })
      .def_static("alive", [] { return Counter::alive; })
      .def_readwrite("count", &Counter::count, "So far.")
      .def_readwrite("level", &Counter::level)
      .def_readonly("label", &Counter::label)
      .def_property(
          "doubled", [](const Counter& self) { return 2 * self.count; },
          [](Counter& self, int value) { self.count = value / 2; })
      .attr("limit") = 9;
  py::class_<Point>(m, "Point").def(py::init<double, double>()).def_readonly("y", &Point::y);
  const py::class_<Unmakeable> unmakeable(m, "Unmakeable");

  py::class_<Sole>(m, "Sole").def("__repr__",
                                  [](const Sole& self) { return c10::str(*self.number); });
  m.def("moved_out", [] {
    std::map<int, Sole> map;
    map[1];
    return std::tuple(Sole(), std::vector<Sole>(2), std::optional(Sole()), std::array<Sole, 1>(),
                      std::move(map), std::vector<bool>(1));
  });

  m.def("by_value", [](Counter counter) { return Counter(counter.add(1)); });
  m.def("by_pointer", [](Counter* counter) { return counter != nullptr ? ++counter->count : -1; });
  m.def("kept", []() -> const Point& {
    static const Point point = {1, 2};
    return point;
  });
  m.def("take_counters", echo<std::vector<Counter>>);
  m.def("defaulted", [](const Tensor& x) { return x; }, "x"_a = torch::ones({2, 2}));
  m.def("take_plain", echo<Plain>);
  m.def(
      "flipped", [](Scoped level) { return static_cast<Scoped>(-static_cast<int>(level)); },
      "level"_a = Scoped::kHigh);
}

inline void define_bindings(py::module_& m) {
  m.def("take_dtype", echo<at::ScalarType>);
  m.def("take_optional_dtype", echo<std::optional<torch::Dtype>>);
  m.def("take_device", echo<at::Device>);
  m.def("take_format", echo<at::MemoryFormat>);
  m.def("take_scalar", echo<at::Scalar>);
  m.def("take_generator", echo<at::Generator>);
  m.def("take_complex", echo<c10::complex<double>>);
  m.def("take_text", echo<const char*>);
  m.def("take_view", [](std::string_view text) { return text.size(); });
  m.def("take_array", echo<std::array<int, 2>>);
  m.def("take_map", echo<std::map<int, std::vector<int>>>);
  m.def("take_hash_map", echo<std::unordered_map<std::string, double>>);
  m.def("take_exactly", echo<double>, py::arg("x").noconvert());
  m.def("take_not_none", echo<std::optional<int>>, py::arg("x").none(false));
  m.def(
      "keywords",
      [](int a, const std::vector<int>& b, at::ScalarType c) { return c10::str(a, b.size(), c); },
      py::arg("a"), py::kw_only(), py::arg("b") = std::vector<int>{1, 2}, py::arg("c") = at::kHalf);
  m.attr("sizes") = std::vector<int>{1, 2};
  m.def_submodule("inner", "Inside.").def("twice", [](int x) { return 2 * x; });

  m.def("take_cast_tensor", [](const py::object& x) { return py::cast(x.cast<Tensor>()); });
  m.def("take_cast_dtype", [](const py::object& x) -> py::object {
    return py::make_tuple(torch::python::detail::py_object_to_dtype(x), py::isinstance<Tensor>(x));
  });
  m.def("take_stream", echo<c10::Stream>);
  m.def("take_cast_device", torch::python::detail::py_object_to_device);
  m.def("take_unpacked", [](py::handle x) -> py::object {
    if (!THPVariable_Check(x.ptr())) {
      return py::make_tuple(THPDtype_Check(x.ptr()), THPDevice_Check(x.ptr()));
    }
    const Tensor& tensor = THPVariable_Unpack(x.ptr());
    return py::reinterpret_steal<py::object>(
        THPVariable_Wrap(tensor.dim() > 1 ? tensor.t() : tensor));
  });

  // Gives whether another Python thread changed the flag meanwhile.
  const auto wait = [](const Tensor& flag, int milliseconds) {
    const volatile int* value = flag.data_ptr<int>();
    *flag.data_ptr<int>() = 1;
    for (; milliseconds > 0 && *value == 1; --milliseconds) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return *value != 1;
  };
  m.def("wait_guarded", wait, py::call_guard<py::gil_scoped_release>());
  m.def("wait_wrapped", torch::wrap_pybind_function_no_gil(+wait));
  m.def("wait_released", [wait](const Tensor& flag, int milliseconds) {
    const py::gil_scoped_release released;
    {
      const py::gil_scoped_acquire acquired;
    }
    return wait(flag, milliseconds);
  });
}
