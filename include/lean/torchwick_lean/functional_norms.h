// The normalisations and distances of torch::nn::functional.
#pragma once

#include <torchwick_lean/functional.h>

namespace torch::nn::functional {
inline namespace torchwick_v1 {

struct NormalizeFuncOptions {
  TORCHWICK_OPTION(p, double) = 2;
  TORCHWICK_OPTION(dim, int64_t) = 1;
  TORCHWICK_OPTION(eps, double) = 1e-12;
};
inline Tensor normalize(const Tensor& input, const NormalizeFuncOptions& options = {}) {
  const Tensor length =
      TORCHWICK_TENSOR("norm.ScalarOpt_dim", input, options.p_, IntArrayRef(options.dim_), true);
  return input /
         TORCHWICK_TENSOR("expand_as", TORCHWICK_TENSOR("clamp_min", length, options.eps_), input);
}

struct LayerNormFuncOptions {
  LayerNormFuncOptions(std::vector<int64_t> shape) : normalized_shape_(std::move(shape)) {}
  TORCHWICK_OPTION(normalized_shape, std::vector<int64_t>);
  TORCHWICK_OPTION(weight, Tensor);
  TORCHWICK_OPTION(bias, Tensor);
  TORCHWICK_OPTION(eps, double) = 1e-5;
};
inline Tensor layer_norm(const Tensor& input, const LayerNormFuncOptions& options) {
  return TORCHWICK_TENSOR("layer_norm", input, IntArrayRef(options.normalized_shape_),
                          options.weight_, options.bias_, options.eps_, true);
}

struct GroupNormFuncOptions {
  GroupNormFuncOptions(int64_t groups) : num_groups_(groups) {}
  TORCHWICK_OPTION(num_groups, int64_t);
  TORCHWICK_OPTION(weight, Tensor);
  TORCHWICK_OPTION(bias, Tensor);
  TORCHWICK_OPTION(eps, double) = 1e-5;
};
inline Tensor group_norm(const Tensor& input, const GroupNormFuncOptions& options) {
  return TORCHWICK_TENSOR("group_norm", input, options.num_groups_, options.weight_, options.bias_,
                          options.eps_, torchwick::lean::act(TW_CUDNN_ENABLED) != 0);
}

struct BatchNormFuncOptions {
  TORCHWICK_OPTION(weight, Tensor);
  TORCHWICK_OPTION(bias, Tensor);
  TORCHWICK_OPTION(training, bool) = false;
  TORCHWICK_OPTION(momentum, double) = 0.1;
  TORCHWICK_OPTION(eps, double) = 1e-5;
};
inline Tensor batch_norm(const Tensor& input, const Tensor& mean, const Tensor& variance,
                         const BatchNormFuncOptions& options = {}) {
  TORCH_CHECK(input.dim() >= 2, "Expected at least 2 input dimensions, but got ", input.dim());
  bool has_one_value = options.training_;
  for (int64_t dimension = 0; dimension < input.dim(); ++dimension) {
    has_one_value = has_one_value && (dimension == 1 || input.size(dimension) == 1);
  }
  TORCH_CHECK(!has_one_value,
              "Expected more than 1 value per channel when training, got input size ",
              input.sizes());
  return TORCHWICK_TENSOR("batch_norm", input, options.weight_, options.bias_, mean, variance,
                          options.training_, options.momentum_, options.eps_,
                          torchwick::lean::act(TW_CUDNN_ENABLED) != 0);
}

struct InstanceNormFuncOptions {
  TORCHWICK_OPTION(running_mean, Tensor);
  TORCHWICK_OPTION(running_var, Tensor);
  TORCHWICK_OPTION(weight, Tensor);
  TORCHWICK_OPTION(bias, Tensor);
  TORCHWICK_OPTION(use_input_stats, bool) = true;
  TORCHWICK_OPTION(momentum, double) = 0.1;
  TORCHWICK_OPTION(eps, double) = 1e-5;
};
inline Tensor instance_norm(const Tensor& input, const InstanceNormFuncOptions& options = {}) {
  return TORCHWICK_TENSOR("instance_norm", input, options.weight_, options.bias_,
                          options.running_mean_, options.running_var_, options.use_input_stats_,
                          options.momentum_, options.eps_,
                          torchwick::lean::act(TW_CUDNN_ENABLED) != 0);
}

struct CosineSimilarityFuncOptions {
  TORCHWICK_OPTION(dim, int64_t) = 1;
  TORCHWICK_OPTION(eps, double) = 1e-8;
};
inline Tensor cosine_similarity(const Tensor& a, const Tensor& b,
                                const CosineSimilarityFuncOptions& options = {}) {
  return TORCHWICK_TENSOR("cosine_similarity", a, b, options.dim_, options.eps_);
}

struct PairwiseDistanceFuncOptions {
  TORCHWICK_OPTION(p, double) = 2;
  TORCHWICK_OPTION(eps, double) = 1e-6;
  TORCHWICK_OPTION(keepdim, bool) = false;
};
inline Tensor pairwise_distance(const Tensor& a, const Tensor& b,
                                const PairwiseDistanceFuncOptions& options = {}) {
  return TORCHWICK_TENSOR("pairwise_distance", a, b, options.p_, options.eps_, options.keepdim_);
}

}  // namespace torchwick_v1
}  // namespace torch::nn::functional
