// A kernel's arguments and results on the stack of torch's stable C interface.
//
// Each slot is 64 bits. A number or an enumerator is itself, and a device its type above its index.
// A tensor, a string and a list are handles, and an optional is null or points at a new slot.
// Whoever receives a slot owns what it refers to.
#pragma once

#include <forward_list>
#include <string>
#include <utility>
#include <vector>

#include "runtime/libtorch/references.h"
#include "runtime/libtorch/shim.h"
#include "runtime/libtorch/values.h"

namespace torchwick::runtime {

// Takes over the arguments' slots, and keeps what their values point at.
class StackReader {
 public:
  StackReader() = default;
  StackReader(const StackReader&) = delete;
  StackReader& operator=(const StackReader&) = delete;
  ~StackReader() {
    for (tw_tensor tensor : tensors_) {
      release_tensor(tensor);
    }
  }

  tw_value read(const tw_type& type, Slot slot) {
    if (type.optional != 0) {
      if (slot == 0) {
        return {};
      }
      torch_free(std::bit_cast<Slot*>(std::exchange(slot, *std::bit_cast<Slot*>(slot))));
    }
    tw_value value = {type.tag, {static_cast<int64_t>(slot)}, {0}};
    if (type.tag == TW_TENSOR) {
      value.tensor = tensors_.emplace_back(adopt_handle(std::bit_cast<RawTensor*>(slot)));
    } else if (type.tag == TW_BOOL) {
      value.i = static_cast<uint8_t>(slot);
    } else if (type.tag == TW_DEVICE) {
      value = {TW_DEVICE, {static_cast<int32_t>(slot >> 32)}, {static_cast<int32_t>(slot)}};
    } else if (type.tag == TW_STRING) {
      read_string(slot, value);
    } else if (is_list(type)) {
      read_list(type, slot, value);
    }
    return value;
  }

 private:
  void read_string(Slot handle, tw_value& value) {
    const char* data = nullptr;
    size_t size = 0;
    shim::string_c_str(handle, &data);
    shim::string_length(handle, &size);
    value.p = strings_.emplace_front(data, size).data();
    value.size = static_cast<int64_t>(size);
    shim::delete_string(handle);
  }

  void read_list(const tw_type& type, Slot handle, tw_value& value) {
    size_t size = 0;
    shim::list_size(handle, &size);
    std::vector<tw_value>& items = lists_.emplace_front();
    std::vector<int64_t>& words = arrays_.emplace_front();
    for (size_t i = 0; i < size; ++i) {
      Slot item = 0;
      shim::list_get_item(handle, i, &item);
      words.push_back(items.emplace_back(read(item_type(type), item)).i);
    }
    value.p = type.tag == TW_LIST ? static_cast<void*>(items.data()) : words.data();
    value.size = static_cast<int64_t>(size);
    shim::delete_list(handle);
  }

  std::vector<tw_tensor> tensors_;
  std::forward_list<std::string> strings_;
  std::forward_list<std::vector<tw_value>> lists_;
  std::forward_list<std::vector<int64_t>> arrays_;
};

// Keeps the result's values until the kernel has succeeded, and only then makes slots of them.
class StackWriter {
 public:
  void add(const tw_value& value) {
    values_.push_back(value);
    if (value.tag == TW_TENSOR) {
      retain_tensor(value.tensor);
      tensors_.emplace_front(value.tensor);
    }
  }

  void write(const tw_type& type, Slot* stack) {
    if (type.tag == TW_TUPLE) {
      ++next_;
      for (int32_t i = 0; i < type.item_count; ++i) {
        stack[i] = slot_of(*type.items[i]);
      }
    } else if (type.tag != TW_NONE) {
      stack[0] = slot_of(type);
    }
  }

 private:
  Slot slot_of(const tw_type& type) {
    const tw_value& value = values_[next_++];
    if (value.tag == TW_NONE) {
      return 0;
    }
    auto slot = static_cast<Slot>(value.i);
    if (value.tag == TW_TENSOR) {
      shim::new_tensor_handle(libtorch->raw(value.tensor), &slot);
    } else if (value.tag == TW_DEVICE) {
      slot = (slot << 32) | static_cast<uint32_t>(value.size);
    } else if (value.tag == TW_LIST) {
      shim::new_list_reserve_size(value.size, &slot);
      for (int64_t i = 0; i < value.size; ++i) {
        shim::list_push_back(slot, slot_of(*type.items[0]));
      }
    }
    return type.optional != 0 ? std::bit_cast<Slot>(new (torch_allocate(sizeof(Slot))) Slot(slot))
                              : slot;
  }

  std::vector<tw_value> values_;
  size_t next_ = 0;
  std::forward_list<OwnedTensor> tensors_;
};

}  // namespace torchwick::runtime
