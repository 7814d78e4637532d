// Counting references to tensors, and to torch's other objects.
#pragma once

#include "runtime/libtorch/exports.h"

namespace torchwick::runtime {

// That an at::Tensor is one pointer. It sets the undefined tensor. Nothing works without this.
extern const LayoutCheck tensor_layout;

void retain_tensor(tw_tensor tensor);
void release_tensor(tw_tensor tensor) noexcept;

// Destroys another object that torch counts references to. The destructor is their common base
// class's, so the tensor's function serves, unless the object has a Python object.
inline void release_last_reference(void* object) {
  if (object != nullptr) {
    release_tensor(static_cast<tw_tensor>(object));
  }
}

// Takes the tensor out of a handle that the shim has given, and frees the handle.
tw_tensor adopt_handle(RawTensor* handle);

// A new CPU tensor that the caller owns, with one dimension. No dispatch mode sees it made.
tw_tensor new_vector(int64_t size, int32_t dtype);

class OwnedTensor {
 public:
  explicit OwnedTensor(tw_tensor tensor) : tensor_(tensor) {}
  OwnedTensor(const OwnedTensor&) = delete;
  OwnedTensor& operator=(const OwnedTensor&) = delete;
  ~OwnedTensor() { release_tensor(tensor_); }
  tw_tensor get() const { return tensor_; }

 private:
  tw_tensor tensor_;
};

}  // namespace torchwick::runtime
