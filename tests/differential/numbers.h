// Arithmetic that depends on which headers were included.
#pragma once

template <class T>
Tensor round_through(const Tensor& floats) {
  Tensor out = torch::empty(floats.sizes(), torch::dtype<T>());
  for (int64_t i = 0; i < floats.numel(); ++i) {
    out.data_ptr<T>()[i] = floats.data_ptr<float>()[i];
  }
  return out;
}

template <class T>
Tensor widen(const Tensor& reduced) {
  Tensor out = torch::empty(reduced.sizes());
  for (int64_t i = 0; i < reduced.numel(); ++i) {
    out.data_ptr<float>()[i] = reduced.data_ptr<T>()[i];
  }
  return out;
}

template <class T>
std::vector<double> mixed(float x, float y) {
  using Limits = std::numeric_limits<T>;
  const T a = x;
  const T b = y;
  T total = a;
  total += b;
  total *= b;
  return {a + b,
          a * y,
          a / 3,
          2049 - a,
          a * 0.1,
          -a,
          total,
          std::exp(a),
          std::abs(b),
          std::max(a, b),
          std::pow(a, b),
          std::sqrt(a * a),
          Limits::max(),
          Limits::min(),
          Limits::lowest(),
          Limits::epsilon(),
          Limits::infinity(),
          static_cast<double>(a < b)};
}

inline void define_numbers(py::module_& m) {
  m.def("to_half", round_through<at::Half>);
  m.def("to_bfloat16", round_through<at::BFloat16>);
  m.def("from_half", widen<at::Half>);
  m.def("from_bfloat16", widen<at::BFloat16>);
  m.def("mixed_half", mixed<at::Half>);
  m.def("mixed_bfloat16", mixed<at::BFloat16>);
  CASE(overloads, std::vector<double>{abs(-1.5), sizeof(sqrt(2.0F)), sizeof(pow(2.0F, 2.0F)),
                                      sizeof(abs(1L)), M_PI, INT_MAX});
  STEPS(streams, std::ostringstream out;
        out << std::setprecision(3) << M_PI << x.sizes() << x.scalar_type(); return out.str());
}
