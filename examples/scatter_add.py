"""Adds many values into few slots. Run it on a GPU to time it beside `Tensor.scatter_add`.

Atomic adds to one address wait for each other. So each block sums its values in shared memory,
and then makes one atomic add for each slot.
"""

from __future__ import annotations

import torch
from torch.utils.benchmark import Timer

from torchwick import load_inline

CUDA = """
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>

template <class T>
__global__ void add(float* totals, int slots, const int64_t* index, const T* values, int64_t n) {
  extern __shared__ float sums[];
  for (int slot = threadIdx.x; slot < slots; slot += blockDim.x) sums[slot] = 0;
  __syncthreads();
  for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    CUDA_KERNEL_ASSERT(index[i] >= 0 && index[i] < slots);
    atomicAdd(&sums[index[i]], static_cast<float>(values[i]));
  }
  __syncthreads();
  for (int i = threadIdx.x; i < slots; i += blockDim.x) atomicAdd(&totals[i], sums[i]);
}

torch::Tensor scatter_add(torch::Tensor base, torch::Tensor index, torch::Tensor values) {
  TORCH_CHECK(base.is_cuda() && index.device() == base.device() && values.device() == base.device(),
              "the tensors must be on one GPU");
  TORCH_CHECK(base.dim() == 1 && index.dim() == 1 && index.sizes() == values.sizes(),
              "the tensors must be vectors, with an index for each value");
  TORCH_CHECK(base.numel() <= 12288, "shared memory holds up to 12288 slots");
  TORCH_CHECK(base.scalar_type() != torch::kDouble, "the sums are float32");
  const c10::cuda::CUDAGuard guard(base.device());
  auto totals = base.to(torch::kFloat, false, true).contiguous();
  index = index.contiguous();
  values = values.contiguous();
  AT_DISPATCH_FLOATING_TYPES_AND2(torch::kHalf, torch::kBFloat16, base.scalar_type(), "add", [&] {
    add<<<256, 512, base.numel() * sizeof(float), at::cuda::getCurrentCUDAStream()>>>(
        totals.data_ptr<float>(), base.numel(), index.data_ptr<int64_t>(),
        values.data_ptr<scalar_t>(), values.numel());
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return totals.to(base.scalar_type());
}
"""
DECLARATION = "torch::Tensor scatter_add(torch::Tensor, torch::Tensor, torch::Tensor);"


def main() -> None:
    ours = load_inline("scatter", DECLARATION, CUDA, functions="scatter_add").scatter_add
    index = torch.randint(100, (1_305_301,), device="cuda")
    print("| | `Tensor.scatter_add` | this | ratio |\n|---|---|---|---|")
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        base, values = (torch.randn(n, device="cuda", dtype=dtype) for n in (100, len(index)))
        exact = base.double().scatter_add(0, index, values.double())
        torch.testing.assert_close(ours(base, index, values), exact.to(dtype), atol=1e-2, rtol=1e-2)
        names = {"ours": ours, "base": base, "index": index, "values": values}
        theirs, own = (
            Timer(call, globals=names).blocked_autorange().median * 1e6
            for call in ("base.scatter_add(0, index, values)", "ours(base, index, values)")
        )
        print(f"| {dtype} | {theirs:,.0f} µs | {own:,.0f} µs | {theirs / own:.0f} |")


if __name__ == "__main__":
    main()
