// The kinds of c10::IValue, and counting references to one of any kind.
#pragma once

#include <torchwick/abi_boxed.h>

#include "runtime/libtorch/index_lists.h"

namespace torchwick::runtime {

// c10::IValue::Tag
enum IValueKind : uint8_t {
  kIsNone = 0,
  kIsTensor = 1,
  kIsDouble = 3,
  kIsComplex = 4,
  kIsInt = 5,
  kIsUnsigned = 6,
  kIsSymInt = 7,
  kIsSymFloat = 8,
  kIsSymBool = 9,
  kIsBool = 10,
  kIsTuple = 11,
  kIsString = 12,
  kIsList = 14,
  kIsDict = 15,
  kIsDevice = 18,
  kIsObject = 20,
  kIsUninitialised = 22,
  kIsCapsule = 23,
  kIsGenerator = 26
};

// As IValue::tagKind gives it.
const char* kind_name(const RawIValue& item);

inline RawIValue plain_ivalue(int64_t bits, IValueKind kind) {
  return {std::bit_cast<void*>(bits), kind};
}

// Gives the same item.
RawIValue retain_ivalue(const RawIValue& item);
void release_ivalue(const RawIValue& item);

// To and from a TW_BOXED.
inline tw_value boxed_value(const RawIValue& item) {
  return {TW_BOXED, {std::bit_cast<int64_t>(item.payload)}, {item.kind}};
}
inline RawIValue ivalue_in(const tw_value& boxed) {
  return {std::bit_cast<void*>(boxed.i), static_cast<uint32_t>(boxed.size)};
}

// A result that is one.
inline RawIValue ivalue_in(const Returned& made) {
  return {pointer_in(made), static_cast<uint32_t>(made.words[1])};
}

// Holds one reference. torch's functions that take an IValue by value may move from it.
struct OwnedIValue : RawIValue {
  explicit OwnedIValue(const RawIValue& item) : RawIValue(item) {}
  explicit OwnedIValue(const Returned& made) : RawIValue(ivalue_in(made)) {}
  OwnedIValue(const OwnedIValue&) = delete;
  OwnedIValue& operator=(const OwnedIValue&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): the layout's check has found the functions.
  ~OwnedIValue() { release_ivalue(*this); }
};

}  // namespace torchwick::runtime
