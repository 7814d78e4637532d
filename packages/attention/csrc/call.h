// One call of an operator: its checked arguments, and the kernels' view of them.
#pragma once

#include <torch/types.h>

#include <vector>

#include "problem.h"

namespace attention {

struct Options {
  double scale;
  bool causal;
  int64_t left;
  int64_t right;
};

// The bounds of sequences that lie end to end in tensors without a batch dimension.
struct Packing {
  at::Tensor query_starts;
  at::Tensor key_starts;
  int64_t longest_queries;
  int64_t longest_keys;
};

class Call {
 public:
  // `packing` may be null.
  Call(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v, const Options& options,
       const Packing* packing);

  // Checks that a tensor from the forward pass goes with this call.
  void check_like_q(const at::Tensor& tensor, const char* name) const;
  void check_lse(const at::Tensor& lse) const;

  // The tensor as the kernels read it, which may be a copy that lives as long as the call.
  View input(const at::Tensor& tensor);
  View row_view_of(const at::Tensor& tensor) const;
  // These make a result, and point `view` at it.
  at::Tensor output_like(const at::Tensor& tensor, View& view, bool is_summed = false) const;
  at::Tensor row_output(View& view, float initial) const;

  void forward() const;
  void backward() const;

  Problem problem;

 private:
  void check_tensors(const at::Tensor& k, const at::Tensor& v) const;
  void check_gpu() const;
  void set_packing(const Packing& packing);
  bool is_empty() const;
  View view_of(const at::Tensor& tensor) const;
  std::vector<int64_t> row_sizes() const;

  at::Tensor q_;
  bool is_packed_;
  std::vector<at::Tensor> kept_;
};

}  // namespace attention
