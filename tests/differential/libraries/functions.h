// torch::autograd::Function
#pragma once

namespace {

using torch::autograd::AutogradContext;
using torch::autograd::Function;
using torch::autograd::Variable;
using torch::autograd::variable_list;

std::string seen;

// Differentiable twice.
struct Power : Function<Power> {
  static Tensor forward(AutogradContext* ctx, const Variable& x, int64_t n) {
    ctx->save_for_backward({x, Variable()});
    ctx->saved_data["n"] = n;
    seen = c10::str(at::GradMode::is_enabled(), x.requires_grad());
    return x.pow(n);
  }
  static variable_list backward(AutogradContext* ctx, variable_list gradients) {
    const variable_list saved = ctx->get_saved_variables();
    const int64_t n = ctx->saved_data["n"].toInt();
    seen += c10::str(at::GradMode::is_enabled(), saved[1].defined());
    return {gradients[0] * n * apply(saved[0], n - 1), Variable()};
  }
};

// Each bit of `how` is one thing that a function may do.
template <class Tag>
struct Varied : Function<Varied<Tag>> {
  static variable_list forward(AutogradContext* ctx, Variable x, const std::optional<Variable>& y,
                               const std::optional<Variable>& /*undefined*/, at::TensorList rest,
                               const std::vector<Tensor>& /*no_inputs*/, int64_t how) {
    TORCH_CHECK_VALUE(how >= 0, "forward failed");
    ctx->saved_data["how"] = how;
    ctx->saved_data["count"] = static_cast<int64_t>(rest.size());
    ctx->saved_data["has_y"] = y.has_value();
    const Tensor first = (how & 1) != 0 ? x.mul_(2) : (how & 2) != 0 ? x : x * 2;
    const Tensor second = (how & 4) != 0 ? x.view({-1}) : first + y.value_or(x);
    if ((how & 1) != 0) {
      ctx->mark_dirty({x, x});
    }
    if ((how & 8) != 0) {
      ctx->mark_non_differentiable({second});
    }
    ctx->set_materialize_grads((how & 16) == 0);
    ctx->save_for_backward({first});
    return {first, second, x.to(at::kLong)};
  }
  static variable_list backward(AutogradContext* ctx, const variable_list& gradients) {
    const int64_t how = ctx->saved_data.at("how").toInt();
    const int64_t count = ctx->saved_data["count"].toInt();
    const bool has_y = ctx->saved_data["has_y"].toBool();
    seen = "";
    for (const Tensor& gradient : gradients) {
      seen += gradient.defined() ? c10::str(gradient.sizes(), gradient.scalar_type()) : "none";
    }
    for (int64_t i = 0; i < 1 + count + (has_y ? 1 : 0); ++i) {
      seen += c10::str(ctx->needs_input_grad(i));
    }
    const Tensor saved = ctx->get_saved_variables()[0];
    variable_list result = {saved, has_y ? saved * 3 : Tensor(), Tensor()};
    result.resize(3 + count, saved + 1);
    result.resize(result.size() + 2 + ((how & 32) != 0 ? 2 : 0));
    switch (how >> 6) {
      case 1:
        result.resize(1);
        break;
      case 2:
        result.back() = saved;
        break;
      case 3:
        result[0] = at::ones({7});
        break;
      case 4:
        TORCH_CHECK_INDEX(false, "backward failed");
        break;
      case 5:
        throw std::invalid_argument("backward threw");
      case 6:
        ctx->needs_input_grad(99);
        break;
      default:
        break;
    }
    return result;
  }
};

struct OwnError {
  int64_t number;
};

struct Thrower : Function<Thrower> {
  static Tensor forward(AutogradContext* ctx, const Tensor& /*x*/) {
    throw OwnError{ctx->needs_input_grad(0) ? 5 : 6};
  }
  static variable_list backward(AutogradContext* /*ctx*/, const variable_list& given) {
    return given;
  }
};

}  // namespace

FRAGMENT(m) {
  m.def("seen", [] { return seen; });
  m.def("power", [](const Tensor& x, int64_t n) { return Power::apply(x, n); });
  m.def("varied", [](const Tensor& x, const std::optional<Tensor>& y, at::TensorList rest,
                     int64_t how) {
    return Varied<std::optional<int>>::apply(x, y, std::optional(Tensor()), rest, rest.vec(), how);
  });
  m.def("own_error", [](const Tensor& x) -> int64_t {
    try {
      Thrower::apply(x);
    } catch (const OwnError& error) {
      return error.number;
    }
    return 0;
  });
  m.def("undefined_input", [] { return Power::apply(Tensor(), 1); });
}
