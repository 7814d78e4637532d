#include "call.h"

#include <cmath>

#include "kernels.h"

#ifdef TORCHWICK_WITH_CUDA
#include <ATen/cuda/CUDAContext.h>
#endif

namespace attention {
namespace {

int checked_count(int64_t count, const char* name) {
  TORCH_CHECK_VALUE(count >= 0 && count < kUnlimited, name, " must be from 0 to ", kUnlimited - 1,
                    ", and it is ", count);
  return static_cast<int>(count);
}

int window_side(int64_t size) {
  TORCH_CHECK_VALUE(size >= -1, "each side of window_size must be -1 or more, and one is ", size);
  return size == -1 || size > kUnlimited ? kUnlimited : static_cast<int>(size);
}

// The GPU's kernels move 16 bytes at a time, and its copy engine takes no stride of zero.
bool is_aligned(const at::Tensor& tensor) {
  bool aligned = tensor.stride(-1) == 1 && reinterpret_cast<uintptr_t>(tensor.data_ptr()) % 16 == 0;
  for (int64_t axis = 0; axis + 1 < tensor.dim(); ++axis) {
    aligned &= tensor.size(axis) == 1 || (tensor.stride(axis) > 0 && tensor.stride(axis) % 8 == 0);
  }
  return aligned;
}

#ifdef TORCHWICK_WITH_CUDA
void launch(const char* (*kernel)(const Problem&, void*), const Problem& problem) {
  const char* failure = kernel(problem, at::cuda::getCurrentCUDAStream().stream());
  TORCH_CHECK(failure == nullptr, "an attention kernel did not start: ", failure);
}

void run_on_gpu(const Problem& problem, bool is_forward) {
  auto* kernel = is_forward ? ampere_forward : ampere_backward;
#ifdef TORCHWICK_SM_90
  if (at::cuda::getCurrentDeviceProperties()->major == 9 && problem.query_starts == nullptr) {
    kernel = is_forward ? hopper_forward : hopper_backward;
  }
#endif
  if (!is_forward) {
    launch(compute_delta, problem);
  }
  launch(kernel, problem);
}
#else
void run_on_gpu(const Problem& /*problem*/, bool /*is_forward*/) {}  // check_gpu has refused
#endif

}  // namespace

Call::Call(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v, const Options& options,
           const Packing* packing)
    : q_(q), is_packed_(packing != nullptr) {
  check_tensors(k, v);
  if (q.is_cuda()) {
    check_gpu();
  }
  problem.scale = static_cast<float>(options.scale);
  TORCH_CHECK_VALUE(std::isnormal(problem.scale) && problem.scale > 0,
                    "softmax_scale must be positive and finite, and it is ", options.scale);
  problem.left = window_side(options.left);
  problem.right = options.causal ? 0 : window_side(options.right);
  problem.is_bfloat16 = q.scalar_type() == at::kBFloat16;
  problem.dim = static_cast<int>(q.size(-1));
  problem.heads = checked_count(q.size(-2), "the number of heads");
  problem.key_heads = checked_count(k.size(-2), "the number of heads");
  problem.queries = problem.total_queries = checked_count(q.size(-3), "the length of q");
  problem.keys = problem.total_keys = checked_count(k.size(-3), "the length of k");
  if (packing != nullptr) {
    set_packing(*packing);
  } else {
    problem.batch = checked_count(q.size(0), "the batch size");
  }
  problem.q = input(q);
  problem.k = input(k);
  problem.v = input(v);
}

void Call::check_tensors(const at::Tensor& k, const at::Tensor& v) const {
  const at::Tensor& q = q_;
  const int64_t axes = is_packed_ ? 3 : 4;
  TORCH_CHECK_VALUE(q.dim() == axes && k.dim() == axes && k.sizes() == v.sizes() &&
                        q.size(-1) == k.size(-1) && (is_packed_ || q.size(0) == k.size(0)),
                    "q, k and v must be ", is_packed_ ? "(total" : "(batch, length",
                    ", heads, dim), with one dim and with k shaped as v, and they are ", q.sizes(),
                    ", ", k.sizes(), " and ", v.sizes());
  TORCH_CHECK_VALUE(q.device() == k.device() && q.device() == v.device(),
                    "q, k and v must be on one device");
  const at::ScalarType type = q.scalar_type();
  TORCH_CHECK_TYPE(type == k.scalar_type() && type == v.scalar_type(),
                   "q, k and v must have one dtype");
  TORCH_CHECK_TYPE(type == at::kHalf || type == at::kBFloat16 || (type == at::kFloat && q.is_cpu()),
                   "the dtype must be float16 or bfloat16, or on the CPU float32, and it is ",
                   type);
  TORCH_CHECK_VALUE(q.size(-1) > 0 && q.size(-1) <= 128 && q.size(-1) % 8 == 0,
                    "the head dimension must be a multiple of 8 up to 128, and it is ", q.size(-1));
  TORCH_CHECK_VALUE(k.size(-2) > 0 && q.size(-2) % k.size(-2) == 0, "the ", q.size(-2),
                    " heads of q must be a multiple of the ", k.size(-2), " of k and v");
}

void Call::check_gpu() const {
#ifdef TORCHWICK_WITH_CUDA
  const char* built = missing_gpu_code();
  const cudaDeviceProp* gpu = at::cuda::getCurrentDeviceProperties();
  TORCH_CHECK(built == nullptr, "this wheel of torchwick_attention has no code for the ", gpu->name,
              " (sm_", gpu->major, gpu->minor, "): its __CUDA_ARCH__ values are ", built,
              ". Install one for this GPU, which must be sm_80 or later");
#else
  TORCH_CHECK(false, "torchwick_attention was built for the CPU alone, as there was no nvcc; ",
              "build it again where there is one");
#endif
}

void Call::set_packing(const Packing& packing) {
  for (const at::Tensor& starts : {packing.query_starts, packing.key_starts}) {
    TORCH_CHECK_TYPE(starts.scalar_type() == at::kInt, "cu_seqlens must be int32");
    TORCH_CHECK_VALUE(starts.dim() == 1 && starts.numel() > 0 && starts.device() == q_.device() &&
                          starts.numel() == packing.query_starts.numel(),
                      "each cu_seqlens must have batch + 1 elements, on the device of q");
    kept_.push_back(starts.contiguous());
  }
  problem.query_starts = kept_[0].data_ptr<int32_t>();
  problem.key_starts = kept_[1].data_ptr<int32_t>();
  problem.batch = checked_count(kept_[0].numel() - 1, "the batch size");
  problem.queries = checked_count(packing.longest_queries, "max_seqlen_q");
  problem.keys = checked_count(packing.longest_keys, "max_seqlen_k");
  // On a GPU the kernels check this, since reading it here would wait for the stream.
  for (int index = 0; q_.is_cpu() && index < problem.batch; ++index) {
    TORCH_CHECK_VALUE(problem.holds(problem.sequence(index)),
                      "cu_seqlens must rise, within the tensors and max_seqlen, and sequence ",
                      index, " does not");
  }
}

void Call::check_like_q(const at::Tensor& tensor, const char* name) const {
  TORCH_CHECK_VALUE(tensor.sizes() == q_.sizes() && tensor.scalar_type() == q_.scalar_type() &&
                        tensor.device() == q_.device(),
                    name, " must have the shape, dtype and device of q");
}

void Call::check_lse(const at::Tensor& lse) const {
  TORCH_CHECK_VALUE(lse.sizes() == at::IntArrayRef(row_sizes()) &&
                        lse.scalar_type() == at::kFloat && lse.device() == q_.device(),
                    "lse must be what the forward pass gave");
}

bool Call::is_empty() const {
  return q_.numel() == 0 || problem.total_keys == 0 || problem.batch == 0 || problem.queries == 0 ||
         problem.keys == 0;
}

View Call::view_of(const at::Tensor& tensor) const {
  return {tensor.data_ptr(), is_packed_ ? 0 : tensor.stride(0), tensor.stride(-3),
          tensor.stride(-2)};
}

View Call::row_view_of(const at::Tensor& tensor) const {
  return {tensor.data_ptr(), is_packed_ ? 0 : tensor.stride(0), tensor.stride(-1),
          tensor.stride(-2)};
}

std::vector<int64_t> Call::row_sizes() const {
  if (is_packed_) {
    return {q_.size(1), q_.size(0)};
  }
  return {q_.size(0), q_.size(2), q_.size(1)};
}

View Call::input(const at::Tensor& tensor) {
  const at::Tensor typed = tensor.is_cpu() ? tensor.to(at::kFloat) : tensor;
  kept_.push_back(is_aligned(typed) ? typed : typed.clone(at::MemoryFormat::Contiguous));
  return view_of(kept_.back());
}

at::Tensor Call::output_like(const at::Tensor& tensor, View& view, bool is_summed) const {
  const bool is_float = is_summed || q_.is_cpu();
  const at::TensorOptions options = q_.options().dtype(is_float ? at::kFloat : q_.scalar_type());
  // A packed tensor may have rows that belong to no sequence.
  at::Tensor result = is_float || is_packed_ || is_empty() ? at::zeros(tensor.sizes(), options)
                                                           : at::empty(tensor.sizes(), options);
  view = view_of(result);
  return result;
}

at::Tensor Call::row_output(View& view, float initial) const {
  const at::TensorOptions options = q_.options().dtype(at::kFloat);
  at::Tensor result = q_.is_cpu() || is_packed_ || is_empty()
                          ? at::full(row_sizes(), initial, options)
                          : at::empty(row_sizes(), options);
  view = row_view_of(result);
  return result;
}

void Call::forward() const {
  if (!is_empty()) {
    q_.is_cpu() ? cpu_forward(problem) : run_on_gpu(problem, true);
  }
}

void Call::backward() const {
  if (!is_empty()) {
    q_.is_cpu() ? cpu_backward(problem) : run_on_gpu(problem, false);
  }
}

}  // namespace attention
