// The grid-stride loop, and the grid that goes with it.
#pragma once

#include <torchwick_lean/aten.h>

// The position is counted in 64 bits, so that the last step cannot overflow a narrower index.
#define CUDA_KERNEL_LOOP_TYPE(index, count, Index)                                            \
  int64_t torchwick_position = (static_cast<int64_t>(blockIdx.x) * blockDim.x) + threadIdx.x; \
  for (Index index = torchwick_position; torchwick_position < (count);                        \
       index = torchwick_position += blockDim.x * gridDim.x)
#define CUDA_KERNEL_LOOP(index, count) CUDA_KERNEL_LOOP_TYPE(index, count, int)

namespace at::cuda::detail {
inline namespace torchwick_v1 {

constexpr int CUDA_NUM_THREADS = 1024;

inline int GET_BLOCKS(int64_t N, int64_t threads = CUDA_NUM_THREADS) {
  TORCH_INTERNAL_ASSERT(N > 0, "CUDA kernel launch blocks must be positive, but got N=", N);
  const int64_t blocks = ((N - 1) / threads) + 1;
  TORCH_INTERNAL_ASSERT(blocks <= INT32_MAX, "Can't schedule too many blocks on CUDA device");
  return static_cast<int>(blocks);
}

}  // namespace torchwick_v1
}  // namespace at::cuda::detail
