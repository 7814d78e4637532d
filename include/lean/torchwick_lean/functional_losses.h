// The common losses of torch::nn::functional.
#pragma once

#include <torchwick_lean/functional.h>
#include <torchwick_lean/shapes.h>

namespace torchwick::lean {

// In the order of at::Reduction.
using LossReduction = OneOf<torch::enumtype::kNone, torch::enumtype::kMean, torch::enumtype::kSum>;

inline std::vector<Tensor> broadcast_for_loss(const Tensor& input, const Tensor& target) {
  if (input.sizes() != target.sizes()) {
    TORCH_WARN("Using a target size (", target.sizes(), ") that is different to the input size (",
               input.sizes(),
               "). This will likely lead to incorrect results due to broadcasting. Please ensure "
               "they have the same size.")
  }
  const Tensor both[] = {input, target};
  return TORCHWICK_RESULTS("broadcast_tensors", "L", at::TensorList(both)).tensors(0);
}

}  // namespace torchwick::lean

namespace torch::nn::functional {
inline namespace torchwick_v1 {

struct L1LossFuncOptions {
  using reduction_t = torchwick::lean::LossReduction;
  L1LossFuncOptions() = default;
  template <class Tag, class = decltype(Tag::torchwick_name)>
  L1LossFuncOptions(Tag tag) : reduction_(tag) {}
  TORCHWICK_OPTION(reduction, reduction_t) = kMean;
};
inline Tensor l1_loss(const Tensor& input, const Tensor& target,
                      const L1LossFuncOptions& options = {}) {
  return TORCHWICK_TENSOR("l1_loss", input, target, options.reduction_.position);
}

struct MSELossFuncOptions {
  using reduction_t = torchwick::lean::LossReduction;
  MSELossFuncOptions() = default;
  template <class Tag, class = decltype(Tag::torchwick_name)>
  MSELossFuncOptions(Tag tag) : reduction_(tag) {}
  TORCHWICK_OPTION(reduction, reduction_t) = kMean;
};
inline Tensor mse_loss(const Tensor& input, const Tensor& target,
                       const MSELossFuncOptions& options = {}) {
  const std::vector<Tensor> both = torchwick::lean::broadcast_for_loss(input, target);
  return TORCHWICK_TENSOR("mse_loss", both[0], both[1], options.reduction_.position);
}

struct SmoothL1LossFuncOptions {
  using reduction_t = torchwick::lean::LossReduction;
  SmoothL1LossFuncOptions() = default;
  template <class Tag, class = decltype(Tag::torchwick_name)>
  SmoothL1LossFuncOptions(Tag tag) : reduction_(tag) {}
  TORCHWICK_OPTION(reduction, reduction_t) = kMean;
  TORCHWICK_OPTION(beta, std::optional<double>);
};
inline Tensor smooth_l1_loss(const Tensor& input, const Tensor& target,
                             const SmoothL1LossFuncOptions& options = {}) {
  const std::vector<Tensor> both = torchwick::lean::broadcast_for_loss(input, target);
  return TORCHWICK_TENSOR("smooth_l1_loss", both[0], both[1], options.reduction_.position,
                          options.beta_.value_or(1));
}

struct HuberLossFuncOptions {
  using reduction_t = torchwick::lean::LossReduction;
  HuberLossFuncOptions() = default;
  template <class Tag, class = decltype(Tag::torchwick_name)>
  HuberLossFuncOptions(Tag tag) : reduction_(tag) {}
  TORCHWICK_OPTION(reduction, reduction_t) = kMean;
  TORCHWICK_OPTION(delta, double) = 1;
};
inline Tensor huber_loss(const Tensor& input, const Tensor& target,
                         const HuberLossFuncOptions& options = {}) {
  const std::vector<Tensor> both = torchwick::lean::broadcast_for_loss(input, target);
  return TORCHWICK_TENSOR("huber_loss", both[0], both[1], options.reduction_.position,
                          options.delta_);
}

struct NLLLossFuncOptions {
  using reduction_t = torchwick::lean::LossReduction;
  TORCHWICK_OPTION(reduction, reduction_t) = kMean;
  TORCHWICK_OPTION(weight, Tensor);
  TORCHWICK_OPTION(ignore_index, int64_t) = -100;
};
inline Tensor nll_loss(const Tensor& input, const Tensor& target,
                       const NLLLossFuncOptions& options = {}) {
  TORCH_CHECK(input.dim() >= 2, "Expected 2 or more dimensions (got ", input.dim(), ")");
  TORCH_CHECK(input.size(0) == target.size(0), "Expected input batch_size (", input.size(0),
              ") to match target batch_size (", target.size(0), ").");
  return TORCHWICK_TENSOR("nll_loss_nd", input, target, options.weight_,
                          options.reduction_.position, options.ignore_index_);
}

struct CrossEntropyFuncOptions {
  using reduction_t = torchwick::lean::LossReduction;
  TORCHWICK_OPTION(reduction, reduction_t) = kMean;
  TORCHWICK_OPTION(weight, Tensor);
  TORCHWICK_OPTION(ignore_index, int64_t) = -100;
  TORCHWICK_OPTION(label_smoothing, double) = 0;
};
inline Tensor cross_entropy(const Tensor& input, const Tensor& target,
                            const CrossEntropyFuncOptions& options = {}) {
  return TORCHWICK_TENSOR("cross_entropy_loss", input, target, options.weight_,
                          options.reduction_.position, options.ignore_index_,
                          options.label_smoothing_);
}

struct BinaryCrossEntropyFuncOptions {
  using reduction_t = torchwick::lean::LossReduction;
  TORCHWICK_OPTION(reduction, reduction_t) = kMean;
  TORCHWICK_OPTION(weight, Tensor);
};
inline Tensor binary_cross_entropy(const Tensor& input, const Tensor& target,
                                   const BinaryCrossEntropyFuncOptions& options = {}) {
  TORCH_CHECK(input.sizes() == target.sizes(), "Using a target size (", target.sizes(),
              ") that is different to the input size (", input.sizes(),
              ") is deprecated. Please ensure they have the same size.");
  Tensor weight = options.weight_;
  if (weight.defined()) {
    weight = TORCHWICK_TENSOR("expand", weight,
                              IntArrayRef(infer_size(target.sizes(), weight.sizes())), false);
  }
  return TORCHWICK_TENSOR("binary_cross_entropy", input, target, weight,
                          options.reduction_.position);
}

struct BinaryCrossEntropyWithLogitsFuncOptions {
  using reduction_t = torchwick::lean::LossReduction;
  TORCHWICK_OPTION(reduction, reduction_t) = kMean;
  TORCHWICK_OPTION(weight, Tensor);
  TORCHWICK_OPTION(pos_weight, Tensor);
};
inline Tensor binary_cross_entropy_with_logits(
    const Tensor& input, const Tensor& target,
    const BinaryCrossEntropyWithLogitsFuncOptions& options = {}) {
  TORCH_CHECK(input.sizes() == target.sizes(), "Target size (", target.sizes(),
              ") must be the same as input size (", input.sizes(), ")");
  return TORCHWICK_TENSOR("binary_cross_entropy_with_logits", input, target, options.weight_,
                          options.pos_weight_, options.reduction_.position);
}

}  // namespace torchwick_v1
}  // namespace torch::nn::functional
