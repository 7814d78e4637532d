// c10::List<std::optional<at::Tensor>>, which operators such as `index` take.
#pragma once

#include <torchwick/abi.h>

#include "runtime/libtorch/exports.h"

namespace torchwick::runtime {

// c10::IValue. None, which is 0, and a tensor, which is 1, have kept their kinds in every release.
struct RawIValue {
  void* payload;
  uint32_t kind;
};

// torch::jit::Stack. Destroying this one does not release its items.
using Stack = TorchVector<RawIValue>;

// c10::detail::ListImpl. Its type is a shared_ptr.
struct RawListImpl {
  void* functions;
  uint64_t references;
  RawIValue* items[3];
  uint64_t type[2];
};

inline Export<void(TorchStream&, const RawIValue&)> print_ivalue{"_ZN3c10lsERSoRKNS_6IValueE"};

// c10::detail::ListImpl, and the c10::IValue of None and of a tensor.
extern const LayoutCheck index_list_layout;

// The type of an optional tensor. It lives for ever, so it is lent with no owner.
Returned borrowed_item_type();

// A list of these TW_TENSORS, for release_last_reference.
void* new_index_list(const tw_value& tensors);
// Likewise. It takes over the items, and the pointer to their type.
void* new_list(Stack& items, Returned type);

}  // namespace torchwick::runtime
