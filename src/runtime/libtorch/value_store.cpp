#include "runtime/libtorch/value_store.h"

#include <algorithm>
#include <utility>

#include "runtime/libtorch/generator_handles.h"
#include "runtime/libtorch/ivalue_references.h"
#include "runtime/libtorch/references.h"
#include "runtime/libtorch/symbolic.h"
#include "runtime/libtorch/values.h"

namespace torchwick::runtime {

ValueStore::~ValueStore() {
  for (const Owned* each = owned_; each != nullptr; each = each->next) {
    each->release(each->object);
  }
  while (blocks_ != nullptr) {
    ::operator delete(std::exchange(blocks_, *static_cast<void**>(blocks_)));
  }
}

void* ValueStore::allocate_bytes(size_t size) {
  size = (size + 7) & ~size_t{7};
  if (size <= sizeof(memory_) - used_) {
    return memory_ + std::exchange(used_, used_ + size);
  }
  auto* block = static_cast<void**>(::operator new(sizeof(void*) + size));
  *block = std::exchange(blocks_, static_cast<void*>(block));
  return static_cast<void*>(block + 1);
}

void ValueStore::adopt(const void* object, void (*release)(const void*)) {
  owned_ = new (allocate<Owned>(1)) Owned{object, release, owned_};
}

tw_value ValueStore::kept(tw_value value) {
  if (value.tag == TW_TENSOR) {
    retain_tensor(value.tensor);
    adopt(value.p, [](const void* tensor) { release_last_reference(const_cast<void*>(tensor)); });
  } else if (value.tag == TW_GENERATOR) {
    retain_generator(const_cast<void*>(value.p));
    adopt(value.p, [](const void* generator) { release_generator(const_cast<void*>(generator)); });
  } else if (is_symbolic(value) || value.tag == TW_HANDLE) {
    retain_handle(value.p);
    adopt(value.p, release_handle);
  } else if (value.tag == TW_BOXED) {
    adopt(new (allocate<RawIValue>(1)) RawIValue(retain_ivalue(ivalue_in(value))),
          [](const void* item) { release_ivalue(*static_cast<const RawIValue*>(item)); });
  } else if (value.tag == TW_STRING) {
    const std::string_view text = text_of(value);
    auto* copy = allocate<char>(text.size());
    std::ranges::copy(text, copy);
    value = span_value(TW_STRING, copy, text.size());
  } else if (value.tag == TW_CALLBACK) {
    value.p = new (allocate<tw_callback>(1)) tw_callback(*static_cast<const tw_callback*>(value.p));
  }
  return value;
}

tw_value ValueStore::container(const tw_type& type, std::span<tw_value> items) {
  if (type.tag == TW_LIST || !is_list(type)) {
    return span_value(type.tag, items.data(), items.size() / (type.tag == TW_DICT ? 2 : 1));
  }
  auto* words = allocate<int64_t>(items.size());
  std::ranges::transform(items, words, &tw_value::i);
  return span_value(type.tag, words, items.size());
}

tw_type type_at(const tw_type& container, size_t position) {
  return is_list(container)
             ? item_type(container)
             : *container.items[position % static_cast<size_t>(container.item_count)];
}

}  // namespace torchwick::runtime
