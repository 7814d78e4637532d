// torch's dtypes, and those of its functions that are templates over a dtype's C++ type.
#pragma once

#include <torchwick/abi.h>

#include <cstring>
#include <string>

namespace torchwick::runtime {

template <class T>
void store(void* out, T value) {
  std::memcpy(out, &value, sizeof(T));
}

void* untyped_data(tw_tensor tensor, bool writable);
// data_ptr<T>() or const_data_ptr<T>(), which throw unless the tensor has that dtype.
void* typed_data(tw_tensor tensor, int32_t dtype, bool writable);

// Stores a one-element tensor's value, as `dtype`, at `out`.
void read_item(tw_tensor tensor, int32_t dtype, void* out);

// Stores a number as `dtype`, and fails if it does not fit by the running release's rules.
void convert_number(const tw_value& number, int32_t dtype, void* out);

// What a ScalarType prints.
const char* dtype_name(int32_t dtype);

// What a caffe2::TypeMeta prints.
std::string element_type_name(int64_t dtype);

}  // namespace torchwick::runtime
