// The less common facts about tensors and dtypes, printing, and small utilities.
#pragma once

#include <ATen/AccumulateType.h>
#include <ATen/OpMathType.h>
#include <ATen/TensorUtils.h>
#include <ATen/ceil_div.h>

using Numbers = std::vector<int64_t>;

template <class T>
int64_t number_of() {
  return static_cast<int64_t>(c10::CppTypeToScalarType<T>::value);
}

template <class... Types>
Numbers widened() {
  return {number_of<at::opmath_type<Types>>()..., number_of<at::acc_type<Types, true>>()...,
          number_of<at::acc_type<Types, false>>()...};
}

inline Numbers dtype_facts(at::ScalarType type) {
  return {at::isFloatingType(type),
          at::isReducedFloatingType(type),
          at::isFloat8Type(type),
          at::isComplexType(type),
          at::isIntegralType(type, false),
          at::isIntegralType(type, true),
          at::isQIntType(type),
          at::canCast(type, at::kInt),
          at::canCast(at::kComplexFloat, type),
          at::canCast(type, at::kBool)};
}

inline void define_facts(py::module_& m) {
  CASE(kinds, Numbers{x.is_floating_point(), at::is_complex(x), x.is_signed(), x.is_quantized(),
                      x.is_sparse(), x.is_mkldnn(), x.is_hip(), x.is_xpu(), x.is_mps(),
                      x.conj().is_conj(), at::is_neg(x), x.is_inference()});
  CASE(autograd_facts, Numbers{x.is_leaf(), x.is_view(), x.retains_grad(), x._version()});
  CASE(dense, x.is_non_overlapping_and_dense());
  CASE(suggested_format, x.suggest_memory_format());
  CASE(bytes, x.nbytes());
  CASE(conjugate, at::conj(x));
  CASE(to_meta, x.meta());
  CASE(data_views, std::vector<Tensor>{x.data(), x.variable_data(), x.tensor_data()});
  CASE(gradient, x.grad());
  CASE(require_grad, Tensor(x.requires_grad_()));
  STEPS(
      backward, const Tensor z = x * y; z.retain_grad(); {
        const py::gil_scoped_release released;
        z.sum().backward();
      } return std::vector<Tensor>{x.grad(), z.grad()});
  CASE(old_types, at::zeros({2}, at::CPU(at::kDouble)));
  CASE(printed, c10::str(x.options(), torch::TensorOptions(),
                         torch::requires_grad().memory_format(at::MemoryFormat::Preserve),
                         x.device().str()));
  CASE(printed_tensor, c10::str(x));
  CASE(checked_arguments, (at::checkAllDefined("f", {{x, "x", 1}}),
                           at::checkAllSameType("f", {{x, "x", 1}, {y, "y", 2}}),
                           at::checkAllSameSize("f", {{x, "x", 1}, {y, "y", 2}}),
                           at::checkAllSameNumel("f", {{x, "x", 1}, {y, "y", 2}}),
                           at::checkAllContiguous("f", {at::TensorArg(x, "x", 1)}), 0));
  CASE(same_gpu, (at::checkAllSameGPU("f", {{x, "x", 1}, {y, "y", 2}}), 0));
  CASE(wrapped_dimension, Numbers{c10::maybe_wrap_dim(-1, x.dim()), c10::maybe_wrap_dim(1, x.dim()),
                                  c10::maybe_wrap_dim(-3, x.dim())});
  CASE(rounded_up, Numbers{at::ceil_div(x.numel(), int64_t{5}), at::round_up(x.numel(), int64_t{5}),
                           at::divup(x.numel(), 2)});
  STEPS(
      ranges, Numbers all; for (const auto i : c10::irange(x.dim() - 2)) {
        all.push_back(i);
      } for (const auto i : c10::irange(1, x.dim())) {
        all.push_back(i);
      } const at::IntArrayRef sizes = x.sizes();
      all.insert(all.end(), sizes.rbegin(), sizes.rend()); return all);
  STEPS(small_vectors, at::DimVector sizes(x.sizes());
        const c10::SmallVector<int64_t, 2> more = {1, 2}; sizes.append(more.begin(), more.end());
        return at::ones(sizes));
  STEPS(blob, static float memory[] = {1, 2, 3, 4, 5, 6}; return std::vector<Tensor>{
      torch::from_blob(memory, {2, 3}, torch::requires_grad().dtype(at::kFloat)),
      at::from_blob(memory, {2, 2}, {1, 3}, at::kInt), torch::from_blob(nullptr, {0, 3})});
  CASE(blob_of_tensor, torch::from_blob(x.data_ptr(), x.sizes(), x.strides(), x.dtype()).numel());
  CASE(blob_negative, torch::from_blob(&x, {-1}));
  STEPS(standard_check, STD_TORCH_CHECK(x.dim() == 2, "rank ", x.dim());
        TORCH_INTERNAL_ASSERT_DEBUG_ONLY(x.numel() > 0));
  STEPS(warn_once, TORCH_WARN_ONCE("only once"));

  m.def("dtype_facts", dtype_facts);
  m.def("dtype_name", [](at::ScalarType type) { return std::string(toString(type)); });
  m.def("dtype_is_signed", [](at::ScalarType type) { return at::isSignedType(type); });
  m.def("dtype_promoted", [](at::ScalarType type) { return at::promoteTypes(type, at::kHalf); });
  m.def("widened", widened<at::Half, at::BFloat16, float, double, int8_t, int, bool,
                           at::Float8_e5m2, c10::complex<at::Half>, c10::complex<float>>);
}

// torch's bindings cannot take a Scalar, so it comes as its kind and its parts.
using Parts = std::tuple<std::string, int64_t, c10::complex<double>>;

inline at::Scalar scalar_of(const Parts& parts) {
  const auto& [kind, whole, number] = parts;
  if (kind == "bool" || kind == "int") {
    return kind == "bool" ? at::Scalar(whole != 0) : at::Scalar(whole);
  }
  return kind == "float" ? at::Scalar(number.real()) : at::Scalar(number);
}

#define WITH_NUMBER(name, ...)                                              \
  m.def(                                                                    \
      "number_" #name, +[]([[maybe_unused]] Tensor x, const Parts& parts) { \
        const at::Scalar s = scalar_of(parts);                              \
        return __VA_ARGS__;                                                 \
      })

inline void define_scalars(py::module_& m) {
  WITH_NUMBER(add, x.add(x, s));
  WITH_NUMBER(multiply, (s * x));
  WITH_NUMBER(subtract, s - x);
  WITH_NUMBER(divide, s / x);
  WITH_NUMBER(compare, x == s);
  WITH_NUMBER(power, x.pow(s));
  WITH_NUMBER(fill, torch::full_like(x, s));
  WITH_NUMBER(full, torch::full({2}, s));
  WITH_NUMBER(assign, Tensor(x.index_put_({"..."}, s)));
  WITH_NUMBER(described, c10::str(s, " ", s.type()));
  WITH_NUMBER(narrowed,
              c10::str(+s.toByte(), +s.toChar(), s.toShort(), s.toHalf(), s.toBFloat16()));
  WITH_NUMBER(as_complex, c10::str(s.toComplexDouble(), s.toComplexFloat()));
}
