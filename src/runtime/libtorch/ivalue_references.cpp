#include "runtime/libtorch/ivalue_references.h"

#include "runtime/libtorch/generator_handles.h"
#include "runtime/libtorch/references.h"

namespace torchwick::runtime {
namespace {

bool is_counted(const RawIValue& item) {
  switch (item.kind) {
    case kIsNone:
    case kIsDouble:
    case kIsInt:
    case kIsUnsigned:
    case kIsBool:
    case kIsDevice:
    case kIsUninitialised:
      return false;
    default:
      return true;
  }
}

}  // namespace

const char* kind_name(const RawIValue& item) {
  static constexpr char kNames[][14] = {
      "None",        "Tensor",        "Storage", "Double", "ComplexDouble", "Int",       "UInt",
      "SymInt",      "SymFloat",      "SymBool", "Bool",   "Tuple",         "String",    "Blob",
      "GenericList", "GenericDict",   "Future",  "Await",  "Device",        "Stream",    "Object",
      "PyObject",    "Uninitialized", "Capsule", "RRef",   "Quantizer",     "Generator", "Enum"};
  return item.kind < std::size(kNames) ? kNames[item.kind] : "InvalidTag";
}

RawIValue retain_ivalue(const RawIValue& item) {
  if (item.kind == kIsGenerator) {
    retain_generator(libtorch->handle(item.payload));
  } else if (is_counted(item)) {
    retain_tensor(static_cast<tw_tensor>(item.payload));
  }
  return item;
}

void release_ivalue(const RawIValue& item) {
  if (item.kind == kIsGenerator) {
    release_generator(libtorch->handle(item.payload));
  } else if (is_counted(item)) {
    release_last_reference(item.payload);
  }
}

}  // namespace torchwick::runtime
