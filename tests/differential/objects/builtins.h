// Handles, attributes, items, the built-in types, calls and exceptions.
#pragma once

template <class... Types>
py::object kinds_of(const py::handle& x) {
  return py::cast(std::vector<bool>{py::isinstance<Types>(x)...});
}

inline void define_builtins(py::module_& m) {
  GIVES(kinds, kinds_of<py::object, py::none, py::ellipsis, py::bool_, py::int_, py::float_,
                        py::str, py::bytes, py::bytearray, py::tuple, py::list, py::dict, py::set,
                        py::frozenset, py::anyset, py::sequence, py::iterable, py::iterator,
                        py::function, py::slice, py::type, py::module_, py::buffer, py::memoryview,
                        py::capsule, py::array, py::dtype, int, std::string>(x));
#define AS(Type) GIVES(as_##Type, py::Type(x))
  AS(bool_), AS(int_), AS(float_), AS(str), AS(bytes), AS(bytearray), AS(tuple), AS(list), AS(dict);
  AS(set), AS(frozenset), AS(sequence), AS(iterable), AS(function), AS(none), AS(type), AS(slice);
#undef AS
  m.def("take_several", [](py::handle a, const py::list& b, py::dict c, const py::str& d) {
    return py::make_tuple(a, b, std::move(c), d);
  });
  m.def("take_float", echo<py::float_>);
  m.def("take_bytes", echo<std::optional<py::bytes>>);
  m.def("take_objects", echo<std::vector<py::object>>);
  m.def("give_attribute", [](const py::object& x) -> py::object { return x.attr("real"); });
  GIVES(give_null, py::object());

  ALL(made, py::none(), py::ellipsis(), py::bool_(), py::bool_(true), py::int_(), py::int_(-3),
      py::int_(~0ULL), py::float_(), py::float_(0.1F), py::str(), py::str("a\0b", 3), "é"_s,
      py::str(std::string_view("v")), py::bytes(), py::bytes(std::string("\xff")), py::bytearray(),
      py::bytearray("ab", 1), py::bytes(py::str("é")), py::str(py::bytes("b")), py::tuple(),
      py::list(), py::dict(), py::set(), py::slice(), py::slice(1, std::nullopt, -1),
      py::make_tuple(), "text", 'a' + 1, nullptr, std::nullopt,
      py::str("{}{x}").format(1, "x"_a = 2));
  GIVES(bad_text, py::str(std::string("\xff")));
  ON(
      numbers, const int number = py::int_(x); if (PyErr_Occurred() != nullptr) {
        throw py::error_already_set();
      } const uint8_t byte = py::int_(x);
      if (PyErr_Occurred() != nullptr) { throw py::error_already_set(); } return py::make_tuple(
          number, byte, static_cast<double>(py::float_(x)), static_cast<float>(py::float_(x)),
          static_cast<bool>(py::bool_(x))));
  ALL(texts, std::string(py::str(x)), py::repr(x), py::str(py::handle(x)), py::type::of(x),
      py::type::handle_of(x), (std::ostringstream() << x).str());
  ALL(raw, std::string(py::bytes(x)).size(), std::string_view(py::bytes(x)).size(),
      py::bytearray(x).size(), std::string(py::bytearray(x)).size());
  ALL(measures, py::len(x), x.contains(1), py::hasattr(x, "append"),
      py::getattr(x, "no", py::int_(1)), x.is_none(), x.is(x), x.equal(py::list()), x.not_equal(x),
      x.doc().is_none());
  ALL(hashed, py::hash(x) == PyObject_Hash(x.ptr()), py::isinstance(x, py::type::of(py::int_())));
  ON(arithmetic, const py::int_ two(2);
     return py::make_tuple(x + two, x - two, x * two, x / two, x | two, x & two, x ^ two, x << two,
                           x >> two, -x, ~x, x<two, x <= two, x> two, x >= two));
  ON(in_place, py::object y = x; y += x; y *= py::int_(2); return py::make_tuple(y, y.is(x)));
  ON(
      references, const auto before = x.ref_count(); {
        py::object copy = x;
        py::object moved = std::move(copy);
        moved = moved;
        copy = py::reinterpret_steal<py::object>(py::reinterpret_borrow<py::object>(x).release());
        const py::list kept = py::cast(std::vector<py::object>{x, x});
      } return py::int_(x.ref_count() - before));

  ON(attributes, x.attr("a") = 1; x.attr(py::str("b")) = x.attr("a"); auto named = x.attr("a");
     named = "only here"; py::setattr(x, "c", named); py::setattr(x, py::str("d"), py::none());
     py::delattr(x, "d"); return x.attr("__dict__"));
  ON(items, x["a"] = 1.5; x[py::int_(2)] = x["a"];
     return py::make_tuple(x, x["missing"].ptr() == nullptr));
  ON(iterated, py::list seen; for (const py::handle item : x) { seen.append(item); } return seen);
  ON(stepped, py::iterator it = py::iter(x);
     const py::object first = py::reinterpret_borrow<py::object>(*it++);
     const py::object second = py::reinterpret_borrow<py::object>(*it);
     return py::make_tuple(first, second, ++it == py::iterator::sentinel()));
  ON(
      lists, py::list list = x; list.append("z"); list.insert(0, 2); list[1] = list[0];
      py::list seen(1); seen[0] = list.end() - list.begin();
      for (auto item : list) { seen.append(item); } return py::make_tuple(
          seen, list[py::int_(-1)], list.size(), list.empty(), list.begin()->is_none()));
  GIVES(past_the_end, py::tuple(x)[2]);
  ON(
      sequences, py::sequence items = x; for (auto item : items) { item.cast<int>(); } items[0] = 5;
      return py::make_tuple(items.size(), items));
  ON(
      dictionaries, py::dict dict = x; py::list seen; for (auto [key, value] : dict) {
        seen.append(py::make_tuple(key, value));
      } const bool has = dict.contains("a");
      dict.clear();
      return py::make_tuple(seen, has, dict.empty(), py::dict("k"_a = 1, "l"_a = py::none())));
  ON(sets, py::set set = x; set.add(4); return py::make_tuple(set, set.size(), set.contains(1)));
  ON(
      slices, size_t start = 0, stop = 0, step = 0, count = 0;
      if (!py::slice(x).compute(10, &start, &stop, &step, &count)) {
        throw py::error_already_set();
      } return py::make_tuple(start, stop, step, count));
  ON(
      capsules, static int ended = 0; int read = 0; {
        const py::capsule held(new int(3), [](void* number) {
          ended += *static_cast<int*>(number);
          delete static_cast<int*>(number);
        });
        read = *held.get_pointer<int>();
      } return py::make_tuple(read, std::exchange(ended, 0), py::capsule(&ended, "named").name()));

  m.attr("a_float") = py::float_(1.5);
  m.attr("a_list") = py::cast(std::vector<int>{1});
  m.add_object("added", py::int_(4));
  py::module inner = m.def_submodule("inner");
  inner.attr("outer") = m.attr("added");
  py::module_(m.attr("inner")).def("later", [] { return 1; });
}

inline void define_calls(py::module_& m) {
  GIVES(imported, py::module_::import(x.cast<std::string>().c_str()).attr("__name__"));
  GIVES(call_plainly, x(1, "two", 3.0, std::vector<int>{4}, py::none()));
  GIVES(call_with_names, x(1, *py::make_tuple(2, 3), "a"_a = 4, **py::dict("b"_a = 5)));
  GIVES(call_with_one_name_twice, x("a"_a = 4, **py::dict("a"_a = 5)));
  ON(printed, py::print("a", 1, "sep"_a = "-", "file"_a = x); return x.attr("getvalue")());
  ON(
      call_in_thread, py::object result; {
        const py::gil_scoped_release released;
        std::thread([&] {
          const py::gil_scoped_acquire acquired;
          try {
            result = x();
          } catch (const py::error_already_set& error) {
            result = error.type();
          }
        }).join();
      } return result);
  GIVES(made_function,
        py::cpp_function([x](int times) { return x * py::int_(times); }, "times"_a = 2));
}

inline void define_exceptions(py::module_& m) {
  m.def(
      "throw_kind",
      [](int kind) {
        switch (kind) {
          case 0:
            throw py::value_error("v");
          case 1:
            throw py::type_error(std::string("t"));
          case 2:
            throw py::key_error("k");
          case 3:
            throw py::index_error();
          case 4:
            throw py::stop_iteration();
          case 5:
            throw py::attribute_error("a");
          case 6:
            throw py::buffer_error("b");
          case 7:
            throw py::import_error("i");
          case 8:
            throw py::cast_error("c");
          case 9:
            py::set_error(PyExc_OSError, "o");
            [[fallthrough]];
          default:
            throw py::error_already_set();
        }
      },
      py::call_guard<py::gil_scoped_release, py::gil_scoped_acquire>());
  ON(
      caught, try { return x(); } catch (const py::error_already_set& error) {
        return py::make_tuple(error.what(), error.type(), error.value(), !error.trace(),
                              error.matches(PyExc_LookupError));
      });
  ON(
      chained, try { return x(); } catch (py::error_already_set& error) {
        py::raise_from(error, PyExc_ValueError, "outer");
        throw py::error_already_set();
      });
  ON(
      caught_as_standard, try { return py::cast(x.cast<int>()); } catch (
                              const py::cast_error& error) { return py::str(error.what()); });
}
