#include "runtime/libtorch/references.h"

#include <new>
#include <utility>

#include "runtime/libtorch/shim.h"

namespace torchwick::runtime {
namespace {

RawTensor* new_vector_handle(int64_t size, int32_t dtype) {
  const int64_t stride = 1;
  RawTensor* handle = nullptr;
  if (shim::empty_strided(1, &size, &stride, dtype, kCpu, -1, &handle) != 0) {
    throw std::bad_alloc();
  }
  return handle;
}

// The shim assigns to a tensor in marked memory, which then has the same first word as its source.
bool tensor_layout_holds() {
  RawTensor* undefined = nullptr;
  if (shim::new_uninitialized_tensor(&undefined) != 0) {
    return false;
  }
  libtorch->undefined = undefined->impl;
  shim::get_dtype(*undefined, &libtorch->undefined_dtype);
  RawTensor* vector = new_vector_handle(3, kFloat);
  MarkedMemory memory;
  RawTensor& copy = *memory.as<RawTensor>() = *undefined;
  int64_t size = 0;
  const bool holds = shim::assign(*vector, copy) == 0 && copy.impl == vector->impl &&
                     memory.is_untouched_from(sizeof(copy)) && shim::get_numel(copy, &size) == 0 &&
                     size == 3 && shim::assign(*undefined, copy) == 0;
  shim::delete_tensor_object(vector);
  shim::delete_tensor_object(undefined);
  return holds;
}

}  // namespace

const LayoutCheck tensor_layout("tensors", tensor_layout_holds);

// Assignment through the shim runs torch's own counting, which also keeps Python objects alive.
void retain_tensor(tw_tensor tensor) {
  RawTensor to = libtorch->raw(nullptr);
  shim::assign(libtorch->raw(tensor), to);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the layout's check has found the function.
void release_tensor(tw_tensor tensor) noexcept {
  RawTensor to = libtorch->raw(tensor);
  shim::assign(libtorch->raw(nullptr), to);
}

tw_tensor adopt_handle(RawTensor* handle) {
  tw_tensor tensor = libtorch->handle(std::exchange(handle->impl, libtorch->undefined));
  shim::delete_tensor_object(handle);
  return tensor;
}

tw_tensor new_vector(int64_t size, int32_t dtype) {
  return adopt_handle(new_vector_handle(size, dtype));
}

}  // namespace torchwick::runtime
