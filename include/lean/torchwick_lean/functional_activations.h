// The activations of torch::nn::functional, and dropout.
#pragma once

#include <torchwick_lean/functional.h>

#include <string>

namespace torch::nn::functional {
inline namespace torchwick_v1 {

struct ELUFuncOptions {
  TORCHWICK_OPTION(alpha, double) = 1;
  TORCHWICK_OPTION(inplace, bool) = false;
};
inline Tensor elu(Tensor input, const ELUFuncOptions& options = {}) {
  return TORCHWICK_MAYBE_IN_PLACE("elu", , options.alpha_, int64_t{1}, int64_t{1});
}

struct CELUFuncOptions {
  TORCHWICK_OPTION(alpha, double) = 1;
  TORCHWICK_OPTION(inplace, bool) = false;
};
inline Tensor celu(Tensor input, const CELUFuncOptions& options = {}) {
  return TORCHWICK_MAYBE_IN_PLACE("celu", , options.alpha_);
}

struct LeakyReLUFuncOptions {
  TORCHWICK_OPTION(negative_slope, double) = 0.01;
  TORCHWICK_OPTION(inplace, bool) = false;
};
inline Tensor leaky_relu(Tensor input, const LeakyReLUFuncOptions& options = {}) {
  return TORCHWICK_MAYBE_IN_PLACE("leaky_relu", , options.negative_slope_);
}

struct HardtanhFuncOptions {
  TORCHWICK_OPTION(min_val, double) = -1;
  TORCHWICK_OPTION(max_val, double) = 1;
  TORCHWICK_OPTION(inplace, bool) = false;
};
inline Tensor hardtanh(Tensor input, const HardtanhFuncOptions& options = {}) {
  return TORCHWICK_MAYBE_IN_PLACE("hardtanh", , options.min_val_, options.max_val_);
}

struct ReLUFuncOptions {
  ReLUFuncOptions(bool inplace = false) : inplace_(inplace) {}
  TORCHWICK_OPTION(inplace, bool);
};
inline Tensor relu(Tensor input, const ReLUFuncOptions& options = {}) {
  return TORCHWICK_MAYBE_IN_PLACE("relu", );
}

struct ReLU6FuncOptions {
  ReLU6FuncOptions(bool inplace = false) : inplace_(inplace) {}
  TORCHWICK_OPTION(inplace, bool);
};
inline Tensor relu6(Tensor input, const ReLU6FuncOptions& options = {}) {
  return TORCHWICK_MAYBE_IN_PLACE("relu6", );
}

struct SELUFuncOptions {
  SELUFuncOptions(bool inplace = false) : inplace_(inplace) {}
  TORCHWICK_OPTION(inplace, bool);
};
inline Tensor selu(Tensor input, const SELUFuncOptions& options = {}) {
  return TORCHWICK_MAYBE_IN_PLACE("selu", );
}

struct ThresholdFuncOptions {
  ThresholdFuncOptions(double threshold, double value) : threshold_(threshold), value_(value) {}
  TORCHWICK_OPTION(threshold, double);
  TORCHWICK_OPTION(value, double);
  TORCHWICK_OPTION(inplace, bool) = false;
};
inline Tensor threshold(Tensor input, const ThresholdFuncOptions& options) {
  return TORCHWICK_MAYBE_IN_PLACE("threshold", , options.threshold_, options.value_);
}

struct DropoutFuncOptions {
  TORCHWICK_OPTION(p, double) = 0.5;
  TORCHWICK_OPTION(training, bool) = true;
  TORCHWICK_OPTION(inplace, bool) = false;
};
inline Tensor dropout(Tensor input, const DropoutFuncOptions& options = {}) {
  TORCH_CHECK(options.p_ >= 0 && options.p_ <= 1,
              "dropout probability has to be between 0 and 1, but got ", options.p_);
  return TORCHWICK_MAYBE_IN_PLACE("dropout", , options.p_, options.training_);
}

struct HardshrinkFuncOptions {
  HardshrinkFuncOptions(double lambda = 0.5) : lambda_(lambda) {}
  TORCHWICK_OPTION(lambda, double);
};
inline Tensor hardshrink(const Tensor& input, const HardshrinkFuncOptions& options = {}) {
  return TORCHWICK_TENSOR("hardshrink", input, options.lambda_);
}

struct SoftshrinkFuncOptions {
  SoftshrinkFuncOptions(double lambda = 0.5) : lambda_(lambda) {}
  TORCHWICK_OPTION(lambda, double);
};
inline Tensor softshrink(const Tensor& input, const SoftshrinkFuncOptions& options = {}) {
  return TORCHWICK_TENSOR("softshrink", input, options.lambda_);
}

struct SoftplusFuncOptions {
  TORCHWICK_OPTION(beta, double) = 1;
  TORCHWICK_OPTION(threshold, double) = 20;
};
inline Tensor softplus(const Tensor& input, const SoftplusFuncOptions& options = {}) {
  return TORCHWICK_TENSOR("softplus", input, options.beta_, options.threshold_);
}

struct GELUFuncOptions {
  TORCHWICK_OPTION(approximate, std::string) = "none";
};
inline Tensor gelu(const Tensor& input, const GELUFuncOptions& options = {}) {
  return TORCHWICK_TENSOR("gelu", input, torchwick::lean::Text(options.approximate_));
}

struct GLUFuncOptions {
  GLUFuncOptions(int64_t dim = -1) : dim_(dim) {}
  TORCHWICK_OPTION(dim, int64_t);
};
inline Tensor glu(const Tensor& input, const GLUFuncOptions& options = {}) {
  TORCH_CHECK(input.dim() != 0, "glu does not support scalars because halving size must be even");
  return TORCHWICK_TENSOR("glu", input, options.dim_);
}

struct SoftmaxFuncOptions {
  SoftmaxFuncOptions(int64_t dim) : dim_(dim) {}
  TORCHWICK_OPTION(dim, int64_t);
  TORCHWICK_OPTION(dtype, std::optional<Dtype>);
};
inline Tensor softmax(const Tensor& input, const SoftmaxFuncOptions& options) {
  return TORCHWICK_TENSOR("softmax.int", input, options.dim_, options.dtype_);
}

struct SoftminFuncOptions {
  SoftminFuncOptions(int64_t dim) : dim_(dim) {}
  TORCHWICK_OPTION(dim, int64_t);
  TORCHWICK_OPTION(dtype, std::optional<Dtype>);
};
inline Tensor softmin(const Tensor& input, const SoftminFuncOptions& options) {
  return TORCHWICK_TENSOR("softmax.int", -input, options.dim_, options.dtype_);
}

struct LogSoftmaxFuncOptions {
  LogSoftmaxFuncOptions(int64_t dim) : dim_(dim) {}
  TORCHWICK_OPTION(dim, int64_t);
  TORCHWICK_OPTION(dtype, std::optional<Dtype>);
};
inline Tensor log_softmax(const Tensor& input, const LogSoftmaxFuncOptions& options) {
  return TORCHWICK_TENSOR("log_softmax.int", input, options.dim_, options.dtype_);
}

inline Tensor silu(const Tensor& input) { return TORCHWICK_TENSOR("silu", input); }
inline Tensor mish(const Tensor& input) { return TORCHWICK_TENSOR("mish", input); }
inline Tensor logsigmoid(const Tensor& input) { return TORCHWICK_TENSOR("log_sigmoid", input); }
inline Tensor softsign(const Tensor& input) { return input / (TORCHWICK_TENSOR("abs", input) + 1); }
inline Tensor tanhshrink(const Tensor& input) { return input - TORCHWICK_TENSOR("tanh", input); }
inline Tensor prelu(const Tensor& input, const Tensor& weight) {
  return TORCHWICK_TENSOR("prelu", input, weight);
}

}  // namespace torchwick_v1
}  // namespace torch::nn::functional
