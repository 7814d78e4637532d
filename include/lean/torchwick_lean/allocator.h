// DataPtr and torch's allocators. Memory from an allocator is held as a tensor of bytes.
#pragma once

#include <torchwick_lean/empty_tensor.h>

namespace c10 {
inline namespace torchwick_v1 {

using DeleterFnPtr = void (*)(void*);

class DataPtr {
 public:
  DataPtr() : device_(kCPU) {}
  DataPtr(void* data, Device device) : data_(data), device_(device) {}
  DataPtr(void* data, void* context, DeleterFnPtr deleter, Device device)
      : data_(data), context_(context), deleter_(deleter), device_(device) {}
  DataPtr(void* data, at::Tensor owner)
      : data_(data), device_(owner.device()), owner_(std::move(owner)) {}
  DataPtr(DataPtr&& other) noexcept : device_(kCPU) { *this = std::move(other); }
  // As in torch, the one that was moved from keeps its address and owns nothing.
  DataPtr& operator=(DataPtr&& other) noexcept {
    if (this != &other) {
      clear();
      data_ = other.data_;
      context_ = std::exchange(other.context_, nullptr);
      deleter_ = other.deleter_;
      device_ = other.device_;
      owner_ = std::move(other.owner_);
    }
    return *this;
  }
  ~DataPtr() { clear(); }

  void* get() const { return data_; }
  void* mutable_get() { return data_; }
  Device device() const { return device_; }
  operator bool() const { return data_ != nullptr || context_ != nullptr; }
  void clear() {
    if (void* context = std::exchange(context_, nullptr);
        context != nullptr && deleter_ != nullptr) {
      deleter_(context);
    }
    owner_.reset();
    data_ = nullptr;
  }

  friend bool operator==(const DataPtr& memory, std::nullptr_t) { return !memory; }
  friend bool operator==(std::nullptr_t, const DataPtr& memory) { return !memory; }
  friend bool operator!=(const DataPtr& memory, std::nullptr_t) { return memory; }
  friend bool operator!=(std::nullptr_t, const DataPtr& memory) { return memory; }

  const at::Tensor& torchwick_owner() const { return owner_; }

 private:
  void* data_ = nullptr;
  void* context_ = nullptr;
  DeleterFnPtr deleter_ = nullptr;
  Device device_;
  at::Tensor owner_;
};

// It has no default constructor, so source that derives an allocator of its own falls back.
class Allocator {
 public:
  explicit constexpr Allocator(DeviceType type) : type_(type) {}

  DataPtr allocate(size_t bytes) const {
    at::Tensor owner = torchwick::lean::empty_on(type_, static_cast<int64_t>(bytes), {},
                                                 TensorOptions(type_).dtype(kByte));
    void* data = owner.data_ptr();
    return {data, std::move(owner)};
  }

 private:
  DeviceType type_;
};

inline Allocator* GetCPUAllocator() {
  static Allocator allocator(kCPU);
  return &allocator;
}

}  // namespace torchwick_v1
}  // namespace c10

namespace at {
inline namespace torchwick_v1 {
inline Allocator* getCPUAllocator() { return GetCPUAllocator(); }
}  // namespace torchwick_v1
}  // namespace at
