// torch's types as they lie in memory, where its functions take or give them. A layout that only
// one file needs is in that file.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace torchwick::runtime {

// c10::DeviceType
constexpr int8_t kCpu = 0;
constexpr int8_t kCuda = 1;
constexpr int8_t kMeta = 14;

// c10::ScalarType
constexpr int32_t kInt = 3;
constexpr int32_t kLong = 4;
constexpr int32_t kFloat = 6;
constexpr int32_t kDouble = 7;
constexpr int32_t kComplexHalf = 8;
constexpr int32_t kComplexFloat = 9;
constexpr int32_t kComplexDouble = 10;
constexpr int32_t kBool = 11;

// The counts of a new object that torch counts references to.
constexpr uint64_t kOneStrongAndOneWeak = (uint64_t{1} << 32) | 1;

// A SymInt holds an ordinary integer as itself, unless it is this or lower.
constexpr int64_t kLargestBoxedSymInt = -(int64_t{1} << 62) - 1;

// c10::Layout
constexpr int32_t kStrided = 0;
constexpr int32_t kJagged = 7;

// The layout of at::Tensor. Its address is what the shim calls an AtenTensorHandle. A tw_tensor is
// the same pointer, except that the undefined tensor is null.
struct RawTensor {
  void* impl;
};

// What a C++ function returns through a hidden pointer. It is wide enough for any operator.
struct alignas(16) Returned {
  uint64_t words[16];
};

// A result that is one counted pointer, such as a tensor.
inline void* pointer_in(const Returned& returned) {
  return std::bit_cast<void*>(returned.words[0]);
}

// The layouts of other types that libtorch's functions take.
struct RawScalar {
  enum Tag : int32_t { kDouble, kInt, kUnsigned, kComplex, kBool };
  Tag tag;
  alignas(16) int64_t value;
  int64_t imaginary;
};
struct RawList {
  const void* data;
  size_t size;
};
struct RawDevice {
  int8_t type;
  int8_t index;
};
struct RawStream {
  RawDevice device;
  int64_t id;
};

// c10::IListRef
struct RawListRef {
  RawList list;
  int32_t tag;  // 0 says that the list is an ArrayRef
};

}  // namespace torchwick::runtime
