// Making and reading abi.h's values and types.
#pragma once

#include <torchwick/abi.h>

#include <span>
#include <stdexcept>
#include <string_view>

namespace torchwick::runtime {

inline tw_value tensor_value(tw_tensor tensor) {
  tw_value value = {TW_TENSOR, {0}, {0}};
  value.tensor = tensor;
  return value;
}

inline tw_value double_value(double number) {
  tw_value value = {TW_DOUBLE, {0}, {0}};
  value.d = number;
  return value;
}

inline tw_value span_value(int64_t tag, const void* data, size_t size) {
  tw_value value = {tag, {0}, {static_cast<int64_t>(size)}};
  value.p = data;
  return value;
}

inline tw_value text_value(std::string_view text) {
  return span_value(TW_STRING, text.data(), text.size());
}

inline bool is_number(const tw_value& value) {
  return value.tag >= TW_BOOL && value.tag <= TW_COMPLEX;
}

// The characters of a TW_STRING.
inline std::string_view text_of(const tw_value& value) {
  const auto* text = static_cast<const char*>(value.p);
  if (value.size >= 0) {
    return {text, static_cast<size_t>(value.size)};
  }
  if (text == nullptr) {
    throw std::logic_error("a null pointer was passed as a string");
  }
  return text;
}

inline bool is_list(const tw_type& type) {
  return type.tag == TW_LIST || type.tag == TW_INTS || type.tag == TW_DOUBLES ||
         type.tag == TW_TENSORS;
}

// The type of the items of a list, an ArrayRef included.
inline tw_type item_type(const tw_type& list) {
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

inline std::span<const tw_type* const> items_of(const tw_type& tuple) {
  return {tuple.items, static_cast<size_t>(tuple.item_count)};
}

}  // namespace torchwick::runtime
