// Buffers and NumPy's arrays.
#pragma once

inline py::tuple facts_of(const py::buffer_info& info) {
  return py::make_tuple(info.itemsize, info.size, info.format, info.ndim, info.shape, info.strides,
                        info.readonly, info.item_type_is_equivalent_to<int64_t>(),
                        info.item_type_is_equivalent_to<float>());
}

inline void define_buffers(py::module_& m) {
  m.def("take_buffer", [](const py::buffer& given) { return facts_of(given.request()); });
  ON(written, py::buffer_info info; info = py::buffer(x).request(true);
     *static_cast<char*>(info.ptr) = 'x'; return x);
  ALL(formats, py::format_descriptor<bool>::format(), py::format_descriptor<int8_t>::format(),
      py::format_descriptor<uint16_t>::format(), py::format_descriptor<long>::format(),
      py::format_descriptor<double>::value,
      py::bytes(py::memoryview::from_memory("abc", 2).attr("tobytes")()),
      py::memoryview(x).attr("nbytes"));
}

inline void define_arrays(py::module_& m) {
  using Dense = py::array_t<int, py::array::c_style | py::array::forcecast>;
  m.def("take_array", echo<py::array>);
  m.def("take_floats", echo<py::array_t<float>>);
  m.def("take_dense", echo<Dense>);
  m.def("take_columns", echo<py::array_t<double, py::array::f_style>>);
  m.def("take_exact", echo<Dense>, py::arg("x").noconvert());
  ON(array_facts, const py::array a = x;
     return py::make_tuple(a.ndim(), a.size(), a.itemsize(), a.nbytes(), a.flags(), a.writeable(),
                           a.owndata(), !a.base(), a.dtype(), a.dtype().kind(), a.dtype().char_(),
                           a.dtype().num(), a.dtype().byteorder(), a.shape(0), a.strides(1),
                           a.offset_at(1), a.index_at(1, 1), facts_of(a.request())));
  ON(elements, py::array_t<double> a = x; a.mutable_at(0, 1) = 9; *a.mutable_data(1) = 8;
     auto read = a.unchecked<2>();
     a.mutable_unchecked()(1, 1) = read(0, 0) + read.shape(1) + read.size();
     return py::make_tuple(a, a.at(1, 2), *a.data(), *read.data(0, 1), read.nbytes()));
  ON(unchecked_line, const py::array_t<int> a = x; return py::cast(a.unchecked<1>()[0]));
  ON(made_arrays, static const float data[] = {1, 2, 3, 4, 5, 6};
     py::array_t<float> resized(6, data); resized.resize({3, 2});
     const std::vector<size_t> shape = {2, 3}; return py::make_tuple(
         py::array(), py::array_t<int64_t>(), Dense(size_t{3}).size(), resized,
         py::array_t<float>(shape, data), py::array_t<float>({2, 2}, {4, 8}, data),
         py::array_t<float, py::array::f_style>({2, 3}, data), py::array(2, data),
         py::array(py::dtype("f4"), {1, 2}, data).squeeze(), resized.reshape({6}),
         py::array(py::buffer_info(const_cast<float*>(data), 4, "f", 3)), py::dtype::of<bool>(),
         py::dtype::of<unsigned>(), py::dtype::of<long long>().num()));
  ON(view_of, const py::array_t<double> a = x; return py::array_t<double>(2, a.data(), a));
  ALL(ensured, !py::array::ensure(x), !Dense::ensure(x), py::isinstance<Dense>(x));
}
