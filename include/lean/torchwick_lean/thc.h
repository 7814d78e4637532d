// The parts of the removed THC library whose meaning is certain. They are macros over today's
// interface, so they serve a build with torch's headers too, and never read their THCState.
#pragma once

#include <stdio.h>

struct THCState;

#define lazyInitCUDA() hasCUDA() ? static_cast<THCState*>(nullptr) : nullptr

#define THCudaCheck(status) C10_CUDA_CHECK(status)
#define THCudaCheckWarn(status) C10_CUDA_CHECK_WARN(status)
#define THCudaMalloc(state, bytes) ::c10::cuda::CUDACachingAllocator::raw_alloc(bytes)
#define THCudaFree(state, memory) ::c10::cuda::CUDACachingAllocator::raw_delete(memory)
#define THCState_getCurrentStream(state) ::c10::cuda::getCurrentCUDAStream().stream()

// These take printf's arguments.
#define THError(...)                                                     \
  do {                                                                   \
    char torchwick_text[2048];                                           \
    snprintf(torchwick_text, sizeof(torchwick_text), __VA_ARGS__);       \
    TORCH_CHECK(false, torchwick_text, " at ", __FILE__, ":", __LINE__); \
  } while (0)
#define THArgCheck(condition, position, ...)                                            \
  do {                                                                                  \
    if (!(condition)) {                                                                 \
      char torchwick_reason[1024];                                                      \
      snprintf(torchwick_reason, sizeof(torchwick_reason), __VA_ARGS__);                \
      THError("invalid argument %d: %s", static_cast<int>(position), torchwick_reason); \
    }                                                                                   \
  } while (0)
#define THAssert(condition)                          \
  do {                                               \
    if (!(condition)) {                              \
      THError("Assertion `%s' failed.", #condition); \
    }                                                \
  } while (0)
