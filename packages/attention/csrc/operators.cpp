// The four operators. Their fake kernels and autograd are in _operators.py.
#include <c10/core/DeviceGuard.h>
#include <torch/extension.h>

#include <limits>
#include <tuple>

#include "call.h"

namespace attention {
namespace {

using at::Tensor;
using Outputs = std::tuple<Tensor, Tensor>;
using Gradients = std::tuple<Tensor, Tensor, Tensor>;

Outputs forward(const Tensor& q, const Tensor& k, const Tensor& v, const Options& options,
                const Packing* packing) {
  const c10::DeviceGuard guard(q.device());
  Call call(q, k, v, options, packing);
  const Tensor out = call.output_like(q, call.problem.out);
  const Tensor lse = call.row_output(call.problem.lse, std::numeric_limits<float>::infinity());
  call.forward();
  return {out.to(q.scalar_type()), lse};
}

Gradients backward(const Tensor& dout, const Tensor& q, const Tensor& k, const Tensor& v,
                   const Tensor& out, const Tensor& lse, const Options& options,
                   const Packing* packing) {
  const c10::DeviceGuard guard(q.device());
  Call call(q, k, v, options, packing);
  call.check_like_q(dout, "dout");
  call.check_like_q(out, "out");
  call.check_lse(lse);
  Problem& problem = call.problem;
  problem.dout = call.input(dout);
  problem.out = call.input(out);
  problem.lse = call.row_view_of(lse);
  const Tensor delta = call.row_output(problem.delta, 0);
  const Tensor dq = call.output_like(q, problem.dq, true);
  const Tensor dk = call.output_like(k, problem.dk);
  const Tensor dv = call.output_like(v, problem.dv);
  call.backward();
  return {dq.to(q.scalar_type()), dk.to(q.scalar_type()), dv.to(q.scalar_type())};
}

Outputs fwd(const Tensor& q, const Tensor& k, const Tensor& v, double scale, bool causal,
            int64_t left, int64_t right) {
  return forward(q, k, v, {scale, causal, left, right}, nullptr);
}

Gradients bwd(const Tensor& dout, const Tensor& out, const Tensor& lse, const Tensor& q,
              const Tensor& k, const Tensor& v, double scale, bool causal, int64_t left,
              int64_t right) {
  return backward(dout, q, k, v, out, lse, {scale, causal, left, right}, nullptr);
}

Outputs varlen_fwd(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& query_starts,
                   const Tensor& key_starts, int64_t longest_queries, int64_t longest_keys,
                   double scale, bool causal, int64_t left, int64_t right) {
  const Packing packing = {query_starts, key_starts, longest_queries, longest_keys};
  return forward(q, k, v, {scale, causal, left, right}, &packing);
}

Gradients varlen_bwd(const Tensor& dout, const Tensor& out, const Tensor& lse, const Tensor& q,
                     const Tensor& k, const Tensor& v, const Tensor& query_starts,
                     const Tensor& key_starts, int64_t longest_queries, int64_t longest_keys,
                     double scale, bool causal, int64_t left, int64_t right) {
  const Packing packing = {query_starts, key_starts, longest_queries, longest_keys};
  return backward(dout, q, k, v, out, lse, {scale, causal, left, right}, &packing);
}

void add_kernels(torch::Library& library) {
  library.impl("fwd", &fwd);
  library.impl("bwd", &bwd);
  library.impl("varlen_fwd", &varlen_fwd);
  library.impl("varlen_bwd", &varlen_bwd);
}

}  // namespace

#define ATTENTION_SAVED "Tensor dout, Tensor out, Tensor lse, "
#define ATTENTION_INPUTS "Tensor q, Tensor k, Tensor v, "
#define ATTENTION_PACKING \
  "Tensor cu_seqlens_q, Tensor cu_seqlens_k, SymInt max_seqlen_q, SymInt max_seqlen_k, "
#define ATTENTION_OPTIONS "float softmax_scale, bool causal, int window_left, int window_right"

TORCH_LIBRARY(torchwick_attention, m) {
  m.def("fwd(" ATTENTION_INPUTS ATTENTION_OPTIONS ") -> (Tensor, Tensor)");
  m.def("bwd(" ATTENTION_SAVED ATTENTION_INPUTS ATTENTION_OPTIONS ") -> (Tensor, Tensor, Tensor)");
  m.def("varlen_fwd(" ATTENTION_INPUTS ATTENTION_PACKING ATTENTION_OPTIONS ") -> (Tensor, Tensor)");
  m.def("varlen_bwd(" ATTENTION_SAVED ATTENTION_INPUTS ATTENTION_PACKING ATTENTION_OPTIONS
        ") -> (Tensor, Tensor, Tensor)");
}

TORCH_LIBRARY_IMPL(torchwick_attention, CPU, m) { add_kernels(m); }
TORCH_LIBRARY_IMPL(torchwick_attention, CUDA, m) { add_kernels(m); }

}  // namespace attention

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m, py::mod_gil_not_used()) {
  m.doc() = "Importing this registers torch.ops.torchwick_attention.";
}
