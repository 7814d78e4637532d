// torch::tensor, for a number or a flat list. Nested lists match nothing here.
#pragma once

#include <torchwick_lean/tensor_operators.h>

namespace torchwick::lean {

// Integers become int64 and floats the default dtype, unless the options say otherwise.
template <class T>
c10::TensorOptions literal_options(const c10::TensorOptions& given) {
  constexpr c10::ScalarType type = c10::CppTypeToScalarType<T>::value;
  static_assert(type <= c10::kBFloat16, "torch::tensor does not take this type");
  const c10::TensorOptions options = given.requires_grad(std::nullopt);
  if (options.has_dtype() || type == c10::kFloat || type == c10::kDouble) {
    return options.dtype(options.dtype());
  }
  return options.dtype(type == c10::kInt ? c10::kLong : type);
}

inline Tensor empty_row(size_t count, const c10::TensorOptions& options) {
  const auto size = static_cast<int64_t>(count);
  TORCHWICK_RETURN_TENSOR("empty.memory_format", make_span(TW_INTS, &size, 1), options.dtype_,
                          options.layout_, argument(c10::Device(c10::kCPU)), options.pinned_memory_,
                          options.memory_format_);
}

}  // namespace torchwick::lean

namespace torch {
inline namespace torchwick_v1 {

template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
Tensor tensor(T number, const TensorOptions& given = {}) {
  const TensorOptions options = torchwick::lean::literal_options<T>(given);
  TORCHWICK_CALL("scalar_tensor", "T", make_number(number), options.dtype_, options.layout_,
                 options.device_, options.pinned_memory_);
  return as_variable(results.tensor(), given.requires_grad());
}

template <class T>
Tensor tensor(std::initializer_list<T> numbers, const TensorOptions& given = {}) {
  using namespace torchwick::lean;
  const TensorOptions options = literal_options<T>(given);
  const Tensor row = empty_row(numbers.size(), options);
  int64_t position = 0;
  for (const T& number : numbers) {
    row[position++] = number;
  }
  return as_variable(convert(row, options.device()), given.requires_grad());
}

template <class T>
Tensor tensor(ArrayRef<T> numbers, const TensorOptions& given = {}) {
  using namespace torchwick::lean;
  static_assert(!std::is_same_v<T, bool>, "a list of bool needs torch's own headers");
  const Tensor row = empty_row(numbers.size(), CppTypeToScalarType<T>::value);
  T* element = row.data_ptr<T>();
  for (const T& number : numbers) {
    *element++ = number;
  }
  return as_variable(convert(row, literal_options<T>(given)), given.requires_grad());
}

#ifdef TORCHWICK_USES_VECTOR
template <class T>
Tensor tensor(const std::vector<T>& numbers, const TensorOptions& given = {}) {
  return tensor(ArrayRef<T>(numbers), given);
}
#endif

}  // namespace torchwick_v1
}  // namespace torch
