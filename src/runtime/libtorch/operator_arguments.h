// The arguments of one operator call, as libtorch's entry point takes them.
#pragma once

#include <forward_list>
#include <memory>
#include <optional>
#include <span>

#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/generator_handles.h"
#include "runtime/libtorch/index_lists.h"
#include "runtime/libtorch/operator_index.h"
#include "runtime/libtorch/references.h"
#include "runtime/libtorch/scalars.h"
#include "runtime/libtorch/symbolic.h"
#include "runtime/libtorch/values.h"

namespace torchwick::runtime {

[[noreturn]] inline void refuse_changed_operator(const std::string& name) {
  throw std::runtime_error("aten::" + name + " has other arguments or results in torch " +
                           libtorch->version +
                           " than this extension was built for, and torchwick's "
                           "runtime " TORCHWICK_VERSION
                           " cannot bridge them. Rebuild the extension, "
                           "or use an older torch");
}

// Only Python can pass a symbolic number to an operator.
struct SymbolicArgument {};

// Turns values into torch's types, and keeps those alive until the call has returned.
class Arguments {
 public:
  Arguments(const char* name, bool result_in_memory) : name_(name), frame_(result_in_memory) {}
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): only a torch that cannot free a tensor would throw
  ~Arguments() {
    for (const Slot* slot = slots_; slot != nullptr; slot = slot->next) {
      if (libtorch->handle(slot->tensor.impl) != *slot->owner) {
        *slot->owner = libtorch->handle(slot->tensor.impl);
      }
    }
    release_generator(is_generator_destroyed_ ? nullptr : generator_.value_or(nullptr));
    release_last_reference(index_list_);
  }

  template <class Result>
  Result call(void* function) {
    is_generator_destroyed_ = CallFrame::kCalleeDestroysArguments;
    return frame_.call<Result>(function);
  }

  void add(Parameter parameter, const tw_value& value) {
    using enum ParameterKind;
    optional_ = parameter.optional;
    present_ = !optional_ || value.tag != TW_NONE;
    switch (parameter.kind) {
      case kTensor:
        return add_tensor(value);
      case kTensorList:
        return by_value(tensor_list(value));
      case kTensorListRef:
        return by_reference(RawListRef{tensor_list(value), 0});
      case kScalar:
        return by_reference(scalar(value));
      case kInt:
        return by_value(expect(value, TW_INT).i);
      case kSymInt:
        return by_reference(raw_symint(expect(value, TW_INT).i));
      case kDouble:
        expect(value, TW_DOUBLE);
        return optional_ ? frame_.add_optional_double(value.d, present_)
                         : frame_.add_double(value.d);
      case kBool:
        return by_value(expect(value, TW_BOOL).i != 0);
      case kDtype:
        expect(value, TW_DTYPE);
        return by_value(static_cast<int8_t>(
            value.i == TW_DTYPE_UNDEFINED ? libtorch->undefined_dtype : value.i));
      case kLayout:
        return by_value(static_cast<int8_t>(expect(value, TW_LAYOUT).i));
      case kMemoryFormat:
        return by_value(static_cast<int8_t>(expect(value, TW_MEMORY_FORMAT).i));
      case kDevice:
        expect(value, TW_DEVICE);
        return by_value(RawDevice{static_cast<int8_t>(value.i), static_cast<int8_t>(value.size)});
      case kString:
        return by_value(TorchStringView(text_of(expect(value, TW_STRING))));
      case kInts:
        return by_value(integers(value));
      case kDoubles:
        return by_value(RawList{expect(value, TW_DOUBLES).p, static_cast<size_t>(value.size)});
      case kGenerator:
        return add_generator(expect(value, TW_GENERATOR).p);
      case kIndexList:
        index_list_ = new_index_list(expect(value, TW_TENSORS));
        return by_reference(index_list_);
      case kBools:
        return frame_.add_bools(static_cast<uint64_t>(expect(value, TW_BOOLS).i), parameter.count);
      case kStream:
        expect(value, TW_STREAM);
        return by_value(RawStream{
            {static_cast<int8_t>(value.size >> 8), static_cast<int8_t>(value.size)}, value.i});
    }
  }

 private:
  struct alignas(16) Block {
    std::byte bytes[16];
  };
  struct Slot {
    RawTensor tensor;
    tw_tensor* owner;
    const Slot* next;
  };

  tw_value expect(const tw_value& value, int64_t tag) const {
    if (present_ && value.tag != tag) {
      is_symbolic(value) ? throw SymbolicArgument() : refuse_changed_operator(name_);
    }
    return value;
  }

  void* allocate(size_t size) {
    const size_t blocks = (size + sizeof(Block) - 1) / sizeof(Block);
    if (used_ + blocks > std::size(buffer_)) {
      return overflow_.emplace_front(blocks).data();
    }
    return &buffer_[std::exchange(used_, used_ + blocks)];
  }
  template <class T>
  T& keep(const T& object) {
    return *new (allocate(sizeof(T))) T(object);
  }
  template <class T>
  std::optional<T> maybe(const T& object) const {
    return present_ ? std::optional<T>(object) : std::nullopt;
  }
  template <class T>
  void by_value(const T& object) {
    optional_ ? frame_.add_object(keep(maybe(object))) : frame_.add_object(object);
  }
  // Types with destructors travel as an address even when they are passed by value.
  template <class T>
  void by_reference(const T& object) {
    frame_.add_pointer(optional_ ? static_cast<void*>(&keep(maybe(object)))
                                 : static_cast<void*>(&keep(object)));
  }

  void add_tensor(const tw_value& value) {
    if (value.tag != TW_TENSOR_SLOT || optional_) {
      return by_reference(libtorch->raw(expect(value, TW_TENSOR).tensor));
    }
    auto* owner = static_cast<tw_tensor*>(const_cast<void*>(value.p));
    slots_ = &keep(Slot{libtorch->raw(*owner), owner, slots_});
    frame_.add_pointer(&slots_->tensor);
  }

  // The operator takes its own reference, and may move from it.
  void add_generator(const void* generator) {
    generator_ = maybe(const_cast<void*>(generator));
    retain_generator(generator_.value_or(nullptr));
    frame_.add_pointer(&generator_);
  }

  RawList tensor_list(const tw_value& value) {
    const auto size = static_cast<size_t>(expect(value, TW_TENSORS).size);
    auto* tensors = static_cast<RawTensor*>(allocate((size + 1) * sizeof(RawTensor)));
    for (size_t i = 0; i < size; ++i) {
      tensors[i] = libtorch->raw(static_cast<const tw_tensor*>(value.p)[i]);
    }
    return {tensors, size};
  }

  RawScalar scalar(const tw_value& value) const {
    return is_number(value) ? raw_scalar(value) : raw_scalar(expect(value, TW_INT));
  }

  RawList integers(const tw_value& value) const {
    const std::span list(static_cast<const int64_t*>(expect(value, TW_INTS).p),
                         static_cast<size_t>(value.size));
    for (const int64_t number : list) {
      if (number <= kLargestBoxedSymInt) {
        throw_torch_error("IntArrayRef contains an int that cannot be represented as a SymInt: " +
                          std::to_string(number));
      }
    }
    return {list.data(), list.size()};
  }

  const char* name_;
  CallFrame frame_;
  bool optional_ = false;
  bool present_ = true;
  const Slot* slots_ = nullptr;
  std::optional<void*> generator_;
  bool is_generator_destroyed_ = false;
  void* index_list_ = nullptr;
  Block buffer_[64];
  size_t used_ = 0;
  std::forward_list<std::vector<Block>> overflow_;
};

}  // namespace torchwick::runtime
