// torch's names for the warp-level functions.
#pragma once

#ifdef __HIP_PLATFORM_AMD__
#error "warp functions for ROCm need torch's own headers"
#endif

#include <torchwick_lean/aten.h>

__device__ __forceinline__ unsigned ACTIVE_MASK() { return __activemask(); }
__device__ __forceinline__ void WARP_SYNC(unsigned mask = ~0U) { __syncwarp(mask); }
__device__ __forceinline__ unsigned WARP_BALLOT(int vote, unsigned mask = ~0U) {
  return __ballot_sync(mask, vote);
}

#define TORCHWICK_SHUFFLE(name, intrinsic, Lane)                              \
  template <class T>                                                          \
  __device__ __forceinline__ T name(T value, Lane lane, int width = warpSize, \
                                    unsigned mask = ~0U) {                    \
    return intrinsic(mask, value, lane, width);                               \
  }
TORCHWICK_SHUFFLE(WARP_SHFL, __shfl_sync, int)
TORCHWICK_SHUFFLE(WARP_SHFL_XOR, __shfl_xor_sync, int)
TORCHWICK_SHUFFLE(WARP_SHFL_UP, __shfl_up_sync, unsigned)
TORCHWICK_SHUFFLE(WARP_SHFL_DOWN, __shfl_down_sync, unsigned)

#ifdef TORCHWICK_USES_REDUCED_FLOAT
template <>
__device__ __forceinline__ c10::Half WARP_SHFL_DOWN(c10::Half value, unsigned lane, int width,
                                                    unsigned mask) {
  return {WARP_SHFL_DOWN(value.x, lane, width, mask), c10::Half::from_bits()};
}
#endif
template <class T>
__device__ __forceinline__ c10::complex<T> WARP_SHFL_DOWN(c10::complex<T> value, unsigned lane,
                                                          int width = warpSize,
                                                          unsigned mask = ~0U) {
  return {WARP_SHFL_DOWN(value.real_, lane, width, mask),
          WARP_SHFL_DOWN(value.imag_, lane, width, mask)};
}

template <class T>
__device__ __forceinline__ T doLdg(const T* address) {
  return __ldg(address);
}
