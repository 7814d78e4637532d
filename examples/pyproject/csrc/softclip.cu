#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/types.h>

namespace {

constexpr int kThreads = 256;

__global__ void softclip_kernel(const float* values, float* results, int64_t count, float limit) {
  const int64_t i = blockIdx.x * int64_t{kThreads} + threadIdx.x;
  if (i < count) {
    results[i] = limit * tanhf(values[i] / limit);
  }
}

}  // namespace

void softclip_cuda(const torch::Tensor& x, torch::Tensor& out, float limit) {
  const c10::cuda::CUDAGuard guard(x.device());
  const int64_t blocks = x.numel() / kThreads + 1;
  softclip_kernel<<<blocks, kThreads, 0, at::cuda::getCurrentCUDAStream()>>>(
      x.data_ptr<float>(), out.data_ptr<float>(), x.numel(), limit);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}
