#include "runtime/kernel_stack.h"

#include <forward_list>
#include <memory>
#include <span>
#include <vector>

#include "runtime/errors.h"
#include "runtime/format.h"
#include "runtime/function.h"
#include "runtime/results.h"
#include "runtime/tensors.h"

namespace torchwick::runtime {
namespace {

using Slot = uint64_t;

// The type of the items of a list, an ArrayRef included.
tw_type item_type(const tw_type& list) {
  switch (list.tag) {
    case TW_INTS:
      return {TW_INT, 0, 8, 0, nullptr};
    case TW_DOUBLES:
      return {TW_DOUBLE, 0, 8, 0, nullptr};
    case TW_TENSORS:
      return {TW_TENSOR, 0, 0, 0, nullptr};
    default:
      return *list.items[0];
  }
}

bool is_list(const tw_type& type) {
  return type.tag == TW_LIST || type.tag == TW_INTS || type.tag == TW_DOUBLES ||
         type.tag == TW_TENSORS;
}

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
      slot = *std::unique_ptr<Slot>(std::bit_cast<Slot*>(slot));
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
    TORCHWICK_FUNCTION("torch_string_c_str", int32_t(Slot, const char**))(handle, &data);
    TORCHWICK_FUNCTION("torch_string_length", int32_t(Slot, size_t*))(handle, &size);
    value.p = strings_.emplace_front(data, size).data();
    value.size = static_cast<int64_t>(size);
    TORCHWICK_FUNCTION("torch_delete_string", int32_t(Slot))(handle);
  }

  void read_list(const tw_type& type, Slot handle, tw_value& value) {
    size_t size = 0;
    TORCHWICK_FUNCTION("torch_list_size", int32_t(Slot, size_t*))(handle, &size);
    std::vector<tw_value>& items = lists_.emplace_front();
    std::vector<int64_t>& words = arrays_.emplace_front();
    for (size_t i = 0; i < size; ++i) {
      Slot item = 0;
      TORCHWICK_FUNCTION("torch_list_get_item", int32_t(Slot, size_t, Slot*))(handle, i, &item);
      words.push_back(items.emplace_back(read(item_type(type), item)).i);
    }
    value.p = type.tag == TW_LIST ? static_cast<void*>(items.data()) : words.data();
    value.size = static_cast<int64_t>(size);
    TORCHWICK_FUNCTION("torch_delete_list", int32_t(Slot))(handle);
  }

  std::vector<tw_tensor> tensors_;
  std::forward_list<std::string> strings_;
  std::forward_list<std::vector<tw_value>> lists_;
  std::forward_list<std::vector<int64_t>> arrays_;
};

// Keeps the result's values until the kernel has succeeded, and only then makes slots of them.
class StackWriter final : public tw_result_object {
 public:
  void add(const tw_value& value) override {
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
      TORCHWICK_FUNCTION("aoti_torch_new_tensor_handle", int32_t(const RawTensor&, Slot*))(
          libtorch->raw(value.tensor), &slot);
    } else if (value.tag == TW_DEVICE) {
      slot = (slot << 32) | static_cast<uint32_t>(value.size);
    } else if (value.tag == TW_LIST) {
      TORCHWICK_FUNCTION("torch_new_list_reserve_size", int32_t(int64_t, Slot*))(value.size, &slot);
      for (int64_t i = 0; i < value.size; ++i) {
        TORCHWICK_FUNCTION("torch_list_push_back", int32_t(Slot, Slot))(slot,
                                                                        slot_of(*type.items[0]));
      }
    }
    return type.optional != 0 ? std::bit_cast<Slot>(new Slot(slot)) : slot;
  }

  std::vector<tw_value> values_;
  size_t next_ = 0;
  std::forward_list<OwnedTensor> tensors_;
};

std::string schema_type(const tw_type& type) {
  static constexpr std::pair<int32_t, const char*> kNames[] = {
      {TW_TENSOR, "Tensor"}, {TW_INT, "int"},       {TW_DOUBLE, "float"},
      {TW_BOOL, "bool"},     {TW_STRING, "str"},    {TW_DTYPE, "ScalarType"},
      {TW_DEVICE, "Device"}, {TW_LAYOUT, "Layout"}, {TW_MEMORY_FORMAT, "MemoryFormat"}};
  std::string name = is_list(type) ? schema_type(item_type(type)) + "[]" : "";
  for (const auto& [tag, known] : kNames) {
    name += tag == type.tag ? known : "";
  }
  return name + (type.optional != 0 ? "?" : "");
}

std::string schema_list(std::span<const tw_type* const> types) {
  std::string text = "(";
  for (size_t i = 0; i < types.size(); ++i) {
    text += (i == 0 ? "" : ", ") + schema_type(*types[i]) + " _" + std::to_string(i);
  }
  return text + ")";
}

std::span<const tw_type* const> items_of(const tw_type& tuple) {
  return {tuple.items, static_cast<size_t>(tuple.item_count)};
}

}  // namespace

void call_on_stack(const tw_binary& binary, const tw_function& kernel, uint64_t* stack) {
  StackReader reader;
  std::vector<tw_value> arguments;
  arguments.reserve(items_of(*kernel.arguments).size());
  for (const tw_type* type : items_of(*kernel.arguments)) {
    arguments.push_back(reader.read(*type, stack[arguments.size()]));
  }
  StackWriter writer;
  if (tw_error error = run_function(binary, kernel, arguments.data(), &writer)) {
    throw_error(error);
  }
  writer.write(*kernel.result, stack);
}

std::string inferred_schema(const tw_function& kernel) {
  const bool is_single = kernel.result->tag != TW_TUPLE && kernel.result->tag != TW_NONE;
  return schema_list(items_of(*kernel.arguments)) + " -> " +
         schema_list(is_single ? std::span(&kernel.result, 1) : items_of(*kernel.result));
}

}  // namespace torchwick::runtime
