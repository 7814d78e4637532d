// at::tensor, which always makes one dimension. Its default dtype is that of its values only when
// it is given no options.
#pragma once

#include <torchwick_lean/dispatch.h>
#include <torchwick_lean/tensor_literal.h>

namespace torchwick::lean {

template <class T>
using IfPlainNumber = std::enable_if_t<std::is_same_v<T, bool> || std::is_same_v<T, uint8_t> ||
                                       std::is_same_v<T, int8_t> || std::is_same_v<T, int16_t> ||
                                       std::is_same_v<T, int32_t> || std::is_same_v<T, int64_t> ||
                                       std::is_same_v<T, float> || std::is_same_v<T, double>>;

template <class Element, class T>
void copy_values(c10::ArrayRef<T> values, const Tensor& row, size_t step = 1) {
  auto* element = static_cast<Element*>(row.data_ptr());
  for (const T& value : values) {
    element[step - 1] = 0;  // an imaginary part
    *element = static_cast<Element>(value);
    element += step;
  }
}

}  // namespace torchwick::lean

namespace at {
inline namespace torchwick_v1 {

template <class T, class = torchwick::lean::IfPlainNumber<T>>
Tensor tensor(ArrayRef<T> values, const TensorOptions& options = CppTypeToScalarType<T>::value) {
  using namespace torchwick::lean;
  TORCH_CHECK(!options.requires_grad(),
              "Operators taking TensorOptions cannot take a TensorOptions with "
              "options.requires_grad set as true. This isn't implemented yet.");
  const Tensor row = empty_row(values.size(), options);
  TORCH_INTERNAL_ASSERT(row.is_contiguous());
  if (row.scalar_type() == kComplexFloat) {
    copy_values<float>(values, row, 2);
  } else if (row.scalar_type() == kComplexDouble) {
    copy_values<double>(values, row, 2);
  } else {
    AT_DISPATCH_SWITCH(row.scalar_type(), "tensor_cpu",
                       AT_DISPATCH_CASE_ALL_TYPES([&] { copy_values<scalar_t>(values, row); }));
  }
  return options.device().is_cpu() ? row : convert(row, options.device());
}

template <class T, class = torchwick::lean::IfPlainNumber<T>>
Tensor tensor(std::initializer_list<T> values,
              const TensorOptions& options = CppTypeToScalarType<T>::value) {
  return ::at::tensor(ArrayRef<T>(values), options);
}

template <class T, class = torchwick::lean::IfPlainNumber<T>>
Tensor tensor(T value, const TensorOptions& options = CppTypeToScalarType<T>::value) {
  return ::at::tensor(ArrayRef<T>(&value, 1), options);
}

template <class T, class = torchwick::lean::IfPlainNumber<T>>
Tensor tensor(const std::vector<T>& values,
              const TensorOptions& options = CppTypeToScalarType<T>::value) {
  return ::at::tensor(ArrayRef<T>(values), options);
}

}  // namespace torchwick_v1
}  // namespace at
