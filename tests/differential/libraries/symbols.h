// Symbolic sizes, and an operator that is built as torchvision's are.
#pragma once

namespace {

Tensor stretch(const Tensor& x, SymInt extra) {
  static const auto op = c10::Dispatcher::singleton()
                             .findSchemaOrThrow(NAMED("stretch"), "")
                             .typed<decltype(stretch)>();
  return op.call(x, std::move(extra));
}

struct Stretch : torch::autograd::Function<Stretch> {
  static Tensor forward(torch::autograd::AutogradContext* ctx, const Tensor& x,
                        const SymInt& extra) {
    ctx->saved_data["shape"] = x.sym_sizes();
    ctx->saved_data["extra"] = extra;
    const at::AutoDispatchBelowADInplaceOrView below;
    return stretch(x, extra);
  }
  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* ctx,
                                                 torch::autograd::variable_list gradients) {
    const SymInt rows = ctx->saved_data["shape"].toList()[0].get().toSymInt();
    const Tensor part = gradients[0].narrow_symint(0, 0, rows);
    return {part.reshape_symint(ctx->saved_data["shape"].toSymIntVector()) *
                ctx->saved_data["extra"].toSymInt(),
            Tensor()};
  }
};

std::string arithmetic(const Tensor& x, SymInt n) {
  const SymInt a = x.sym_size(0);
  SymInt b = x.sym_numel();
  b += n;
  b *= 2;
  b /= 3;
  const c10::SymFloat half = a / 2.0;
  return c10::str(x.sym_sizes(), x.sym_strides(), x.sym_stride(-1), x.sym_storage_offset(), " ", b,
                  " ", -a, " ", a - n, " ", 7 - a, " ", a % 2, " ", a.min(n), " ", a.max(4), " ",
                  (a - x.sym_size(0)).maybe_as_int(), " ", half + 1.0, " ",
                  half.max(1.0) * half / 2.0 - 1.0, " ", a.sym_lt(n), " ",
                  a.sym_ge(2) & ~a.sym_eq(n), " ", a.sym_ne(n) | c10::sym_le(n, 9), " ",
                  a.is_symbolic(), a.has_hint(), TORCH_STATICALLY_KNOWN_TRUE(a.sym_gt(0)),
                  TORCH_GUARD_OR_FALSE(a.sym_gt(2)), a > n, 3 == a, half < 9.0,
                  c10::asIntArrayRefSlowOpt(x.sym_sizes()).has_value());
}

}  // namespace

FRAGMENT(m) {
  m.def("stretch(Tensor x, SymInt extra) -> Tensor");
  m.impl("stretch", at::kCPU, [](const Tensor& x, int64_t extra) {
    return at::constant_pad_nd(x * extra, {0, 0, 0, extra});
  });
  m.impl("stretch", at::kMeta, [](const Tensor& x, SymInt extra) {
    TORCH_SYM_CHECK(extra.sym_gt(0), "extra is ", extra);
    c10::SymDimVector sizes(x.sym_sizes());
    sizes[0] += extra;
    return at::empty_symint(sizes, x.options());
  });
  m.impl("stretch", c10::kAutograd,
         [](const Tensor& x, SymInt extra) { return Stretch::apply(x, extra); });

  m.def("arithmetic", arithmetic);
  m.def("size_of", [](const Tensor& x, int64_t dim) { return x.sym_size(dim); });
  m.def("sizes_of", [](const Tensor& x) { return x.sym_sizes().vec(); });
  m.def("strides_of", [](const Tensor& x) { return x.sym_strides().vec(); });
  m.def("is_less", [](SymInt a, SymInt b) { return a.sym_lt(b); });
  m.def("lowest", [](SymInt n) { return std::tuple(n + 1, c10::str(n, n.is_symbolic())); });
  m.def("guarded", [](SymInt n) { return n.guard_int(__FILE__, __LINE__); });
  m.def("expected", [](SymInt n) { return n.expect_int(); });
  m.def("plain(SymInt n) -> int", [](int64_t n) { return n; });
  m.def("summed", [](const Tensor& x, c10::SymIntArrayRef shape, at::OptionalSymIntArrayRef more,
                     std::optional<SymInt> end) {
    const Tensor part = x.view_symint(shape).slice_symint(0, std::nullopt, std::move(end));
    return more ? part.sum() + x.new_ones_symint(*more) : part;
  });
  m.def("scaled", [](const Tensor& x, const at::Scalar& number) {
    return std::tuple(x * number + x.sym_size(0), number,
                      c10::str(number, number.isSymbolic(), number.type()));
  });
  m.def("as_double", [](const at::Scalar& number) { return number.toDouble(); });
}
