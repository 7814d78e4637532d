// Dispatcher operators, in a namespace named after the extension.
#pragma once

#include <torch/library.h>

inline Tensor scale(const Tensor& x, double factor) { return x * factor; }

inline void add_into(const Tensor& x, Tensor& out) { out.add_(x); }

inline std::tuple<Tensor, int64_t, double, bool, int64_t> mix(Tensor x,
                                                              const std::optional<Tensor>& y,
                                                              int64_t n, bool flag,
                                                              std::string_view text,
                                                              std::optional<int64_t> maybe) {
  return {y ? x + *y : x.clone(), n + maybe.value_or(100), static_cast<double>(n) / 2, !flag,
          static_cast<int64_t>(std::hash<std::string_view>()(text))};
}

inline std::tuple<std::vector<Tensor>, std::vector<int64_t>, std::optional<Tensor>> lists(
    at::TensorList tensors, at::IntArrayRef sizes, const std::vector<double>& weights,
    at::OptionalIntArrayRef dims) {
  std::vector<Tensor> scaled;
  for (size_t i = 0; i < tensors.size(); ++i) {
    scaled.push_back(tensors[i] * weights.at(i));
  }
  return {scaled, sizes.vec(),
          dims ? std::optional(tensors.at(0).sum(dims.value())) : std::nullopt};
}

inline Tensor made(at::ScalarType dtype, at::Device device, std::optional<at::MemoryFormat> format,
                   at::Layout layout) {
  return at::empty({1, 2, 3, 4}, at::dtype(dtype).device(device).layout(layout), format).zero_();
}

inline void throw_kind(int64_t kind) {
  TORCH_CHECK(kind != 0, "plain");
  TORCH_CHECK_INDEX(kind != 1, "index");
  TORCH_CHECK_VALUE(kind != 2, "value");
  TORCH_CHECK_TYPE(kind != 3, "type");
  TORCH_CHECK_NOT_IMPLEMENTED(kind != 4, "missing");
  if (kind == 5) {
    throw std::invalid_argument("standard");
  }
  if (kind == 9) {
    fail(14, {});
  }
  if (kind == 6) {
    throw std::runtime_error("runtime");
  }
  TORCH_WARN("warned")
  static_cast<void>(at::ones({1}).size(kind - 7));
}

#define EXPANDED_LIBRARY(name, m) TORCH_LIBRARY(name, m)

EXPANDED_LIBRARY(TORCH_EXTENSION_NAME, m) {
  m.def("scale(Tensor x, float factor=2.) -> Tensor",
        {at::Tag::pt2_compliant_tag, at::Tag::pointwise});
  m.def("scale.negated(Tensor x) -> Tensor");
  m.def("add_into(Tensor x, Tensor(a!) out) -> ()");
  m.def("mix", &mix);
  m.def("lists", lists);
  m.def("made", TORCH_FN(made));
  m.def("throw_kind(int kind) -> ()", throw_kind);
  m.def("throw_pythons(bool is_met) -> ()", [](bool is_met) {
    const py::gil_scoped_acquire gil;
    is_met ? py::module_::import("no_such_module") : throw py::key_error("k");
  });
  m.def("counted(Tensor x, SymInt n, *, Tensor?[] rest) -> int");
  m.impl("counted", torch::kCPU,
         [](const Tensor& x, int64_t n, const std::vector<std::optional<Tensor>>& rest) {
           return x.dim() + n + std::count_if(rest.begin(), rest.end(), [](const auto& item) {
                    return item.has_value();
                  });
         });
}

TORCH_LIBRARY_FRAGMENT(TORCH_EXTENSION_NAME, m) {
  m.set_python_module("somewhere");
  m.def(TORCH_SELECTIVE_SCHEMA(C10_STRINGIZE(TORCH_EXTENSION_NAME) "::keyed(Tensor x) -> Tensor"));
  m.impl("keyed", torch::dispatch(c10::DispatchKey::CompositeExplicitAutograd,
                                  [](const Tensor& x) { return x + 1; }));
}

TORCH_LIBRARY_IMPL(TORCH_EXTENSION_NAME, CPU, m) {
  m.impl("scale", &scale);
  m.impl("scale.negated", [](const Tensor& x) { return -x; });
  m.impl("add_into", add_into);
}

TORCH_LIBRARY_IMPL(TORCH_EXTENSION_NAME, Meta, m) {
  m.impl("scale", [](const Tensor& x, double) { return at::empty_like(x); });
}
