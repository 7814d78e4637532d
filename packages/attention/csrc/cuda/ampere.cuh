// Tiles and tensor-core products as every GPU from Ampere on has them.
#pragma once

#include <assert.h>

#include "cuda/fragments.cuh"

namespace attention {

__device__ __forceinline__ Sequence checked_sequence(const Problem& problem, int batch) {
  const Sequence sequence = problem.sequence(batch);
  assert(problem.holds(sequence) && "cu_seqlens must rise, within the tensors and max_seqlen");
  return sequence;
}

// Starts copying rows from `first`. What lies past `end` or past `dim` becomes zeros.
template <int Rows, int Dim, int Threads>
__device__ __forceinline__ void start_copy(uint32_t tile, const Element* rows, int64_t stride,
                                           int first, int end, int dim) {
  const int column = threadIdx.x % (Dim / 8) * 8;
#pragma unroll
  for (int step = 0; step < Rows * (Dim / 8) / Threads; ++step) {
    const int row = (step * Threads + threadIdx.x) / (Dim / 8);
    const bool exists = first + row < end && column < dim;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                     tile + tile_offset<Rows>(row, column)),
                 "l"(exists ? rows + (first + row) * stride + column : rows), "r"(exists ? 16 : 0)
                 : "memory");
  }
}

__device__ __forceinline__ void finish_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
}

// Loads 16 by 16 elements as four matrices, whose order goes down first or across first.
template <int Rows, bool DownFirst, bool Transposed>
__device__ __forceinline__ void load_square(uint32_t* to, uint32_t tile, int row, int column) {
  const int second = lane() / 8 % 2 * 8;
  const int third = lane() / 16 * 8;
  const uint32_t address = tile + tile_offset<Rows>(row + lane() % 8 + (DownFirst ? second : third),
                                                    column + (DownFirst ? third : second));
  if constexpr (Transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(address));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(address));
  }
}

// Loads 16 rows of a tile as a left operand.
template <int Rows, int N>
__device__ __forceinline__ void load_rows(uint32_t (&left)[N], uint32_t tile, int first) {
#pragma unroll
  for (int step = 0; step < N / 4; ++step) {
    load_square<Rows, true, false>(left + 4 * step, tile, first, 16 * step);
  }
}

#define ATTENTION_MMA(type)                                                  \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                 \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])               \
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]))

template <bool IsBfloat16>
__device__ __forceinline__ void mma(float* sum, const uint32_t* left, const uint32_t* right) {
  if constexpr (IsBfloat16) {
    ATTENTION_MMA("bf16");
  } else {
    ATTENTION_MMA("f16");
  }
}

// Adds to `sum` the product of `left` and a tile of 64 rows, or of the tile's transpose.
template <bool IsBfloat16, bool WithTranspose, int N, int K>
__device__ __forceinline__ void multiply(float (&sum)[N], const uint32_t (&left)[K],
                                         uint32_t tile) {
#pragma unroll
  for (int k = 0; k < K / 4; ++k) {
#pragma unroll
    for (int n = 0; n < N / 8; ++n) {
      uint32_t right[4];
      if constexpr (WithTranspose) {
        load_square<64, false, false>(right, tile, 16 * n, 16 * k);
      } else {
        load_square<64, true, true>(right, tile, 16 * k, 16 * n);
      }
      mma<IsBfloat16>(sum + 8 * n, left + 4 * k, right);
      mma<IsBfloat16>(sum + 8 * n + 4, left + 4 * k, right + 2);
    }
  }
}

}  // namespace attention
