// The table's entries for tensors: references, metadata and memory.
#pragma once

#include <torchwick/abi.h>

namespace torchwick::runtime {

void retain_tensor(tw_tensor tensor);
void release_tensor(tw_tensor tensor);

// Stores a one-element tensor's value, as `dtype`, at `out`.
void read_item(tw_tensor tensor, int32_t dtype, void* out);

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

void add_tensor_entries(tw_table& table);

}  // namespace torchwick::runtime
