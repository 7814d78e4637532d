// Gathers values that a binary adds depth first, and puts them in the form of an argument.
#pragma once

#include "runtime/libtorch/value_store.h"
#include "runtime/table/run_function.h"

namespace torchwick::runtime {

class ValueTree : public tw_result_object {
 public:
  explicit ValueTree(ValueStore& store) : store_(store) {}
  ValueTree(const ValueTree&) = delete;
  ValueTree& operator=(const ValueTree&) = delete;

  void add(const tw_value& value) final {
    while (open_->next == open_->end) {
      open_ = open_->outer;
    }
    tw_value& added = *open_->next++;
    if (value.tag != TW_LIST && value.tag != TW_TUPLE && value.tag != TW_DICT) {
      added = store_.kept(value);
      return;
    }
    const auto count = static_cast<size_t>(value.size) * (value.tag == TW_DICT ? 2 : 1);
    auto* items = store_.allocate<tw_value>(count);
    added = value;
    added.p = items;
    open_ = new (store_.allocate<Container>(1)) Container{items, items + count, open_};
  }

  // None if nothing was added.
  const tw_value& root() const { return root_; }
  std::span<tw_value> items() const {
    return {static_cast<tw_value*>(const_cast<void*>(root_.p)), static_cast<size_t>(root_.size)};
  }

 private:
  struct Container {
    tw_value* next;
    tw_value* end;
    Container* outer;
  };

  ValueStore& store_;
  tw_value root_ = {};
  Container whole_ = {&root_, &root_ + 1, nullptr};
  Container* open_ = &whole_;
};

}  // namespace torchwick::runtime
