// torch's caching allocator for CUDA. cuda.h includes this.
#pragma once

#include <torchwick_lean/allocator.h>

namespace c10::cuda::CUDACachingAllocator {
inline namespace torchwick_v1 {

struct CUDAAllocator : Allocator {
  explicit constexpr CUDAAllocator(DeviceType type) : Allocator(type) {}

  void* raw_alloc(size_t bytes) const {
    using namespace torchwick::lean;
    try {
      return reinterpret_cast<void*>(act(TW_CUDA_ALLOCATE, {make_number(bytes)}));
    } catch (const Error&) {
      allocate(bytes);  // which fails with torch's own exception, where torch's C shim loses it
      throw;
    }
  }
  // The allocator gives memory for the stream that is current.
  void* raw_alloc_with_stream(size_t bytes, cudaStream_t stream) const {
    const CUDAStreamGuard guard(getStreamFromExternal(stream, current_device()));
    return raw_alloc(bytes);
  }
  void raw_delete(void* memory) const {
    using namespace torchwick::lean;
    act(TW_CUDA_FREE, {make_span(TW_INT, memory, 0)});
  }
  void* raw_allocate(size_t bytes) const { return raw_alloc(bytes); }
  void raw_deallocate(void* memory) const { raw_delete(memory); }

  void recordStream(const DataPtr& memory, Stream stream) const {
    if (memory.torchwick_owner().defined() && memory.device().is_cuda()) {
      TORCHWICK_CALL_UNSEEN("record_stream", "", mutated(memory.torchwick_owner()),
                            argument(stream));
    }
  }
  void emptyCache() const { torchwick::lean::act(TW_CUDA_EMPTY_CACHE); }
};

inline CUDAAllocator* get() {
  static CUDAAllocator allocator(kCUDA);
  return &allocator;
}

inline void* raw_alloc(size_t bytes) { return get()->raw_alloc(bytes); }
inline void* raw_alloc_with_stream(size_t bytes, cudaStream_t stream) {
  return get()->raw_alloc_with_stream(bytes, stream);
}
inline void raw_delete(void* memory) { get()->raw_delete(memory); }
inline void recordStream(const DataPtr& memory, CUDAStream stream) {
  get()->recordStream(memory, stream);
}
inline void emptyCache() { get()->emptyCache(); }

}  // namespace torchwick_v1
}  // namespace c10::cuda::CUDACachingAllocator

namespace at::cuda {
inline namespace torchwick_v1 {
inline CUDACachingAllocator::CUDAAllocator* getCUDADeviceAllocator() {
  return CUDACachingAllocator::get();
}
}  // namespace torchwick_v1
}  // namespace at::cuda
