// Ways to register kernels, the types that they take, and calls through the dispatcher.
#pragma once

namespace {

template <class Signature>
auto typed(const char* name, const char* overload = "") {
  return c10::Dispatcher::singleton().findSchemaOrThrow(name, overload).typed<Signature>();
}

Tensor twice(const Tensor& x) { return x * 2; }

using Options = torch::RegisterOperators;
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): this is how it is used
const auto registered =
    torch::RegisterOperators()
        .op(NAMED("old_inferred"), &twice)
        .op(NAMED("old_lambda"), [] { return int64_t{7}; })
        .op(NAMED("old_written(Tensor x, int n=3) -> Tensor"),
            [](const Tensor& x, int64_t n) { return x + n; })
        .op(Options::options()
                .schema(NAMED("old_options(Tensor x) -> Tensor"))
                .aliasAnalysis(c10::AliasAnalysisKind::FROM_SCHEMA)
                .kernel<decltype(twice), &twice>(c10::DispatchKey::CPU)
                .kernel(c10::DispatchKey::Meta, [](const Tensor& x) { return x.sum(); }));

using Names = c10::Dict<std::string, Tensor>;

std::tuple<c10::List<Tensor>, c10::List<bool>, std::string> boxed_lists(
    const c10::List<Tensor>& tensors, c10::List<bool> flags,
    const std::optional<c10::List<double>>& weights,
    const c10::List<std::optional<Tensor>>& maybe) {
  c10::List<Tensor> scaled = tensors.copy();
  for (size_t i = 0; weights && i < scaled.size(); ++i) {
    scaled[i] = scaled.get(i) * static_cast<double>((*weights)[i]);
  }
  std::string text;
  for (const std::optional<Tensor>& each : maybe) {
    text += each ? c10::str(each->sizes()) : "-";
  }
  return {scaled, flags, text};
}

template <c10::DispatchKey Key, c10::DeviceType Device>
Tensor in_float(const Tensor& x, const std::optional<Tensor>& y) {
  const c10::impl::ExcludeDispatchKeyGuard without(Key);
  static const auto op =
      typed<Tensor(const Tensor&, const std::optional<Tensor>&)>(NAMED("product"));
  return op.call(at::autocast::cached_cast(at::kFloat, x, Device),
                 at::autocast::cached_cast(at::kFloat, y, Device));
}

std::string autocast_state() {
  namespace autocast = at::autocast;
  const int depth = autocast::increment_nesting();
  return c10::str(autocast::is_autocast_enabled(at::kCPU), autocast::get_autocast_dtype(at::kCPU),
                  autocast::get_autocast_dtype(at::kCUDA), autocast::is_autocast_cache_enabled(),
                  depth, autocast::decrement_nesting(), c10::DispatchKey::Autocast);
}

std::string with_autocast(const Tensor& x) {
  namespace autocast = at::autocast;
  autocast::set_autocast_enabled(at::kCPU, true);
  autocast::set_autocast_dtype(at::kCPU, at::kHalf);
  autocast::set_autocast_cache_enabled(false);
  const Tensor low = x.mm(x.t());
  Tensor high;
  {
    const c10::impl::ExcludeDispatchKeyGuard without(c10::autocast_dispatch_keyset);
    high = x.mm(x.t());
  }
  const bool caches = autocast::is_autocast_cache_enabled();
  autocast::set_autocast_cache_enabled(true);
  autocast::set_autocast_dtype(at::kCPU, at::kBFloat16);
  autocast::set_autocast_enabled(at::kCPU, false);
  autocast::clear_cache();
  return c10::str(low.scalar_type(), high.scalar_type(), caches);
}

}  // namespace

FRAGMENT(m) {
  m.def("scalars", [](const at::Scalar& a, const std::optional<at::Scalar>& b) {
    return std::tuple(b.value_or(a), c10::str(a, " ", a.type()));
  });
  m.def("scalar_list", [](at::ArrayRef<at::Scalar> list) { return list.back(); });
  m.def("conjugate", [](c10::complex<double> z) { return c10::complex(z.real(), -z.imag()); });
  m.def("drawn", [](const Tensor& x, std::optional<at::Generator> generator) {
    return at::empty_like(x).normal_(0, 1, std::move(generator));
  });
  m.def("seed_of", [](const at::Generator& generator) {
    return static_cast<int64_t>(generator.current_seed());
  });
  m.def("texts", [](std::string_view first, std::vector<std::string> rest,
                    const std::optional<std::string>& last) {
    rest.emplace_back(first);
    return std::tuple(rest, last);
  });
  m.def("nested", [](std::vector<std::vector<int64_t>> rows, std::array<bool, 2> flags,
                     std::optional<at::IntArrayRef> more) {
    rows.push_back(more ? more->vec() : std::vector<int64_t>{flags[0], flags[1]});
    return rows;
  });
  m.def("pairs", [](std::tuple<int64_t, double> pair, std::vector<at::Device> devices) {
    return std::tuple(std::tuple(std::get<1>(pair), std::get<0>(pair)), devices);
  });
  m.def("boxed_lists", boxed_lists);
  m.def("renamed", [](const Names& given, at::ScalarType type) {
    Names made = given.copy();
    for (const auto& entry : given) {
      made.insert(entry.key() + "'", entry.value().to(type));
    }
    made.insert_or_assign("a", given.at("b"));
    made.erase("b");
    return made;
  });

  m.def(torch::schema("pure(Tensor x) -> Tensor", c10::AliasAnalysisKind::PURE_FUNCTION), twice);
  m.def(torch::schema("passed_over(Tensor x) -> Tensor"), {at::Tag::reduction});
  m.impl("passed_over", at::kCPU, TORCH_FN(twice));
  m.impl("passed_over", c10::kAutograd, torch::CppFunction::makeFallthrough());

  m.def("call_cat", [](at::TensorList tensors, int64_t dim) {
    return typed<Tensor(at::TensorList, int64_t)>("aten::stack").call(tensors, dim);
  });
  m.def("call_max", [](const Tensor& x, int64_t dim) {
    return typed<std::tuple<Tensor, Tensor>(const Tensor&, int64_t, bool)>("aten::max", "dim")
        .call(x, dim, false);
  });
  m.def("call_in_place", [](Tensor x, const at::Scalar& alpha) {
    const auto op =
        typed<Tensor&(Tensor&, const Tensor&, const at::Scalar&)>("aten::add_", "Tensor");
    return &op.call(x, at::ones_like(x), alpha) == &x;
  });
  m.def("call_out", [](const Tensor& x, Tensor out) {
    return &typed<Tensor&(const Tensor&, Tensor&)>("aten::neg", "out").call(x, out) == &out;
  });
  m.def("call_lists", [](const Tensor& x) {
    return typed<decltype(boxed_lists)>(NAMED("boxed_lists"))
        .call({x, x + 1}, {true, false}, c10::List<double>({2, 3}), {x, std::nullopt});
  });
  m.def("call_renamed", [](const Tensor& x) {
    Names given;
    given.insert("b", x);
    return typed<Names(const Names&, at::ScalarType)>(NAMED("renamed")).call(given, at::kInt);
  });
  m.def("call_by_name", [](const std::string& name, const Tensor& x) {
    return typed<Tensor(const Tensor&)>(name.c_str()).call(x);
  });
  m.def("call_caught", [](const Tensor& x) -> std::string {
    try {
      typed<Tensor(const Tensor&, int64_t)>("aten::unsqueeze").call(x, 9);
    } catch (const c10::IndexError&) {
      return "caught";
    }
    return "none";
  });
  m.def("is_defined", [](const std::string& name, const std::string& overload) {
    return c10::Dispatcher::singleton().findSchema({name, overload}).has_value();
  });

  m.def("product(Tensor x, Tensor? y) -> Tensor");
  m.impl("product", c10::DispatchKey::CompositeImplicitAutograd,
         [](const Tensor& x, const std::optional<Tensor>& y) { return x.mm(y.value_or(x).t()); });
  m.def("autocast_state", autocast_state);
  m.def("with_autocast", with_autocast);
  m.def("cast_all",
        [](at::TensorList list) { return at::autocast::cached_cast(at::kHalf, list, at::kCPU); });
  m.def("below_autograd", [](const Tensor& x) {
    const c10::impl::ExcludeDispatchKeyGuard without(c10::autograd_dispatch_keyset);
    return x * 2;
  });
}

TORCH_LIBRARY_IMPL(TORCH_EXTENSION_NAME, AutocastCPU, m) {
  m.impl("product", TORCH_FN((in_float<c10::DispatchKey::AutocastCPU, c10::DeviceType::CPU>)));
}
TORCH_LIBRARY_IMPL(TORCH_EXTENSION_NAME, Autocast, m) {
  m.impl("product", TORCH_FN((in_float<c10::DispatchKey::Autocast, c10::DeviceType::CUDA>)));
}
