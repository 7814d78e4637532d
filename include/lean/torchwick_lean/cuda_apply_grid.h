// The grid for a kernel that has a thread for each element.
#pragma once

#include <torchwick_lean/cuda.h>
#include <torchwick_lean/cuda_properties.h>

namespace at::cuda {
inline namespace torchwick_v1 {

template <class T>
C10_HOST_DEVICE TORCHWICK_INLINE T ATenCeilDiv(T count, T size) {
  return (count + size - 1) / size;
}

constexpr uint32_t AT_APPLY_THREADS_PER_BLOCK = 512;
constexpr uint32_t AT_APPLY_BLOCKS_PER_SM = 4;
constexpr int getApplyBlockSize() { return AT_APPLY_THREADS_PER_BLOCK; }
constexpr int getApplyBlocksPerSM() { return AT_APPLY_BLOCKS_PER_SM; }
inline dim3 getApplyBlock(int threads = AT_APPLY_THREADS_PER_BLOCK) { return dim3(threads); }

template <int Step = 1>
bool getApplyGrid(uint64_t count, dim3& grid, DeviceIndex device,
                  int threads = AT_APPLY_THREADS_PER_BLOCK) {
  if (device != -1) {
    const uint64_t wanted = ATenCeilDiv(count, static_cast<uint64_t>(threads) * Step);
    const uint64_t most = getDeviceProperties(device)->maxGridSize[0];
    grid = dim3(wanted < most ? wanted : most);
  }
  return device != -1;
}

}  // namespace torchwick_v1
}  // namespace at::cuda
