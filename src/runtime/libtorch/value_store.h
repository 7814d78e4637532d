// Memory for the values of one call, and the references that they hold.
#pragma once

#include <torchwick/abi_operators.h>

#include <cstddef>
#include <new>
#include <span>

namespace torchwick::runtime {

class ValueStore {
 public:
  ValueStore() {}  // NOLINT(modernize-use-equals-default): the memory is left as it is
  ValueStore(const ValueStore&) = delete;
  ValueStore& operator=(const ValueStore&) = delete;
  ~ValueStore();

  // Uninitialised.
  template <class T>
  T* allocate(size_t count) {
    return static_cast<T*>(allocate_bytes(count * sizeof(T)));
  }
  // Calls `release` with the object when the store ends.
  void adopt(const void* object, void (*release)(const void*));
  // The same value, which lasts as long as the store. It is no container.
  tw_value kept(tw_value value);
  // A list, a tuple or a dictionary of this type. The items are the store's.
  tw_value container(const tw_type& type, std::span<tw_value> items);

 private:
  struct Owned {
    const void* object;
    void (*release)(const void*);
    const Owned* next;
  };

  void* allocate_bytes(size_t size);

  alignas(8) std::byte memory_[1024];
  size_t used_ = 0;
  const Owned* owned_ = nullptr;
  void* blocks_ = nullptr;  // each starts with the address of the one before
};

// The type of a container's item. A dictionary's are keys and values in turn.
tw_type type_at(const tw_type& container, size_t position);

}  // namespace torchwick::runtime
