// What the Ampere and Hopper kernels share: the layout of a warp's results, and arithmetic on it.
//
// A warp holds 16 rows of a product. Each thread has an array in which element e is at
//   row     lane / 4 + 8 * (e / 2 % 2)
//   column  8 * (e / 4) + 2 * (lane % 4) + e % 2
// Pairs of those, packed in order, are also how a product's left operand is held.
#pragma once

#include <cuda_runtime.h>
#include <math.h>

#include "kernels.h"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#error "torchwick_attention needs architectures from 8.0 on"
#endif

namespace attention {

constexpr float kLog2E = 1.4426950408889634F;

// Elements are only ever moved, or packed and unpacked in pairs.
using Element = uint16_t;

__device__ __forceinline__ int lane() { return threadIdx.x % 32; }
__device__ __forceinline__ int row_of(int element) { return lane() / 4 + 8 * (element / 2 % 2); }
__device__ __forceinline__ int column_of(int element) {
  return 8 * (element / 4) + 2 * (lane() % 4) + element % 2;
}

__device__ __forceinline__ uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// A tile in shared memory is cut into panels of 64 columns. Within a row of a panel, the pieces of
// 16 bytes are permuted by the row's number, as Hopper's 128-byte swizzle has them.
template <int Rows>
__device__ __forceinline__ uint32_t tile_offset(int row, int column) {
  return (column / 64 * Rows + row) * 128 + ((column / 8 % 8) ^ (row % 8)) * 16 + column % 8 * 2;
}

template <bool IsBfloat16>
__device__ __forceinline__ uint32_t pack(float low, float high) {
  uint32_t pair;
  if constexpr (IsBfloat16) {
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
  }
  return pair;
}

template <bool IsBfloat16, int N>
__device__ __forceinline__ void pack_all(uint32_t (&pairs)[N / 2], const float (&values)[N]) {
#pragma unroll
  for (int i = 0; i < N / 2; ++i) {
    pairs[i] = pack<IsBfloat16>(values[2 * i], values[2 * i + 1]);
  }
}

__device__ __forceinline__ float quick_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// Writes a warp's 16 rows from `first`, each times its factor. Those from `end` on are left out.
template <bool IsBfloat16, int N>
__device__ __forceinline__ void store_rows(const float (&values)[N], const float (&factors)[2],
                                           Element* rows, int64_t stride, int first, int end,
                                           int dim) {
#pragma unroll
  for (int e = 0; e < N; e += 2) {
    const int row = first + row_of(e);
    const float factor = factors[e / 2 % 2];
    if (row < end && column_of(e) < dim) {
      *reinterpret_cast<uint32_t*>(rows + row * stride + column_of(e)) =
          pack<IsBfloat16>(values[e] * factor, values[e + 1] * factor);
    }
  }
}

// A softmax over blocks of keys, for the two rows that a thread has a part of.
class Softmax {
 public:
  __device__ explicit Softmax(float scale) : scale_(scale * kLog2E) {}

  // Turns scores into weights, relative to the largest score so far.
  template <int N>
  __device__ __forceinline__ void weigh(float (&scores)[N], const Sequence& sequence, int query,
                                        int key) {
    if (!sequence.all_see({query, query + 16}, {key, key + 2 * N})) {
#pragma unroll
      for (int e = 0; e < N; ++e) {
        scores[e] = sequence.sees(query + row_of(e), key + column_of(e)) ? scores[e] : -INFINITY;
      }
    }
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      float top = largest_[row];
#pragma unroll
      for (int e = 2 * row; e < N; e += 4) {
        top = fmaxf(top, fmaxf(scores[e], scores[e + 1]));
      }
      top = fmaxf(top, __shfl_xor_sync(~0U, top, 1));
      top = fmaxf(top, __shfl_xor_sync(~0U, top, 2));
      const float base = top == -INFINITY ? 0 : top;
      shrink_[row] = quick_exp2((largest_[row] - base) * scale_);
      largest_[row] = top;
      const float shift = base * scale_;
      float sum = 0;
#pragma unroll
      for (int e = 2 * row; e < N; e += 4) {
        scores[e] = quick_exp2(scores[e] * scale_ - shift);
        scores[e + 1] = quick_exp2(scores[e + 1] * scale_ - shift);
        sum += scores[e] + scores[e + 1];
      }
      sums_[row] = sums_[row] * shrink_[row] + sum;
    }
  }

  // Brings what earlier blocks gave to the scale of the last one weighed.
  template <int N>
  __device__ __forceinline__ void rescale(float (&out)[N]) const {
#pragma unroll
    for (int e = 0; e < N; ++e) {
      out[e] *= shrink_[e / 2 % 2];
    }
  }

  template <bool IsBfloat16, int N>
  __device__ __forceinline__ void finish(const float (&out)[N], const Problem& problem,
                                         const Sequence& sequence, int batch, int head,
                                         int query) const {
    float factors[2];
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      float sum = sums_[row] + __shfl_xor_sync(~0U, sums_[row], 1);
      sum += __shfl_xor_sync(~0U, sum, 2);
      factors[row] = sum == 0 ? 0 : 1 / sum;
      if (const int own = query + row_of(2 * row); own < sequence.queries && lane() % 4 == 0) {
        *problem.lse.at<float>(batch, sequence.query_start + own, head) =
            sum == 0 ? INFINITY : largest_[row] * problem.scale + logf(sum);
      }
    }
    store_rows<IsBfloat16>(out, factors, problem.out.at<Element>(batch, sequence.query_start, head),
                           problem.out.row_stride, query, sequence.queries, problem.dim);
  }

 private:
  float scale_;
  float largest_[2] = {-INFINITY, -INFINITY};
  float sums_[2] = {0, 0};
  float shrink_[2] = {0, 0};
};

// The backward pass takes this many queries at a time, as the columns of a block of keys.
constexpr int kQueryStep = 64;

struct RowFacts {
  float lse[kQueryStep];  // to base 2
  float delta[kQueryStep];

  // A row past the end gets weights of zero.
  __device__ __forceinline__ void load(const Problem& problem, const Sequence& sequence, int batch,
                                       int head, int query, int index) {
    const int row = sequence.query_start + query + index;
    const bool exists = query + index < sequence.queries;
    lse[index] = exists ? *problem.lse.at<float>(batch, row, head) * kLog2E : INFINITY;
    delta[index] = exists ? *problem.delta.at<float>(batch, row, head) : 0;
  }
};

// From the scores of a warp's 16 keys, and their values' products with the output's gradient, to
// the weights and the scores' gradients.
template <bool IsBfloat16>
__device__ __forceinline__ void differentiate(float (&scores)[32], float (&pulls)[32],
                                              const RowFacts& facts, const Sequence& sequence,
                                              int query, int key, float scale,
                                              uint32_t (&weights)[16], uint32_t (&gradients)[16]) {
  if (!sequence.all_see({query, query + kQueryStep}, {key, key + 16})) {
#pragma unroll
    for (int e = 0; e < 32; ++e) {
      scores[e] = sequence.sees(query + column_of(e), key + row_of(e)) ? scores[e] : -INFINITY;
    }
  }
#pragma unroll
  for (int e = 0; e < 32; e += 2) {
    const auto lse = *reinterpret_cast<const float2*>(facts.lse + column_of(e));
    const auto delta = *reinterpret_cast<const float2*>(facts.delta + column_of(e));
    const float low = quick_exp2(scores[e] * (scale * kLog2E) - lse.x);
    const float high = quick_exp2(scores[e + 1] * (scale * kLog2E) - lse.y);
    weights[e / 2] = pack<IsBfloat16>(low, high);
    gradients[e / 2] =
        pack<IsBfloat16>(low * (pulls[e] - delta.x), high * (pulls[e + 1] - delta.y));
  }
}

// Puts a warp's gradients into a tile that has a row for each key.
template <int Keys>
__device__ __forceinline__ void share_gradients(const uint32_t (&gradients)[16], uint32_t tile,
                                                int first_row) {
#pragma unroll
  for (int e = 0; e < 32; e += 2) {
    asm volatile("st.shared.b32 [%0], %1;" ::"r"(
                     tile + tile_offset<Keys>(first_row + row_of(e), column_of(e))),
                 "r"(gradients[e / 2])
                 : "memory");
  }
}

// Every block of keys adds its share to 64 columns of a warp's 16 queries.
__device__ __forceinline__ void add_to_dq(const float (&share)[32], const Problem& problem,
                                          const Sequence& sequence, int batch, int head, int query,
                                          int first_column) {
  float* const rows[2] = {
      problem.dq.at<float>(batch, sequence.query_start + query + row_of(0), head) + first_column,
      problem.dq.at<float>(batch, sequence.query_start + query + row_of(2), head) + first_column};
#pragma unroll
  for (int e = 0; e < 32; e += 2) {
    if (query + row_of(e) < sequence.queries && first_column + 8 * (e / 4) < problem.dim) {
      float* target = rows[e / 2 % 2] + column_of(e);
      const float2 pair = {share[e] * problem.scale, share[e + 1] * problem.scale};
#if __CUDA_ARCH__ >= 900
      atomicAdd(reinterpret_cast<float2*>(target), pair);
#else
      atomicAdd(target, pair.x);
      atomicAdd(target + 1, pair.y);
#endif
    }
  }
}

template <bool IsBfloat16, int N>
__device__ __forceinline__ void store_key_gradients(const float (&dk)[N], const float (&dv)[N],
                                                    const Problem& problem,
                                                    const Sequence& sequence, int batch, int head,
                                                    int key) {
  store_rows<IsBfloat16>(dk, {problem.scale, problem.scale},
                         problem.dk.at<Element>(batch, sequence.key_start, head),
                         problem.dk.row_stride, key, sequence.keys, problem.dim);
  store_rows<IsBfloat16>(dv, {1, 1}, problem.dv.at<Element>(batch, sequence.key_start, head),
                         problem.dv.row_stride, key, sequence.keys, problem.dim);
}

// A grid has one dimension, since the others stop at 65,535.
struct Place {
  __device__ Place(int blocks, int heads)
      : block(blockIdx.x % blocks),
        head(blockIdx.x / blocks % heads),
        batch(blockIdx.x / blocks / heads) {}

  int block;
  int head;
  int batch;
};

template <class... Arguments>
const char* launch(void (*kernel)(Arguments...), int64_t blocks, int threads, int shared_bytes,
                   void* stream, const Arguments&... arguments) {
  if (blocks > INT32_MAX) {
    return "there are too many blocks of rows for one launch";
  }
  cudaError_t status =
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  if (status == cudaSuccess) {
    kernel<<<blocks, threads, shared_bytes, static_cast<cudaStream_t>(stream)>>>(arguments...);
    status = cudaGetLastError();
  }
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

// Calls `function<IsBfloat16, Dim>`. Smaller head dimensions are padded with zeros to 64 or 128.
#define ATTENTION_DISPATCH(function, problem, stream)                     \
  ((problem).is_bfloat16                                                  \
       ? ((problem).dim <= 64 ? function<true, 64> : function<true, 128>) \
       : ((problem).dim <= 64 ? function<false, 64> : function<false, 128>))(problem, stream)

}  // namespace attention
