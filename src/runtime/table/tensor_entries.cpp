// The table's entries for tensors: references, metadata and memory.
#include <string>

#include "runtime/libtorch/dtypes.h"
#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/guards.h"
#include "runtime/libtorch/operators.h"
#include "runtime/libtorch/references.h"
#include "runtime/libtorch/shim.h"
#include "runtime/libtorch/symbols.h"
#include "runtime/libtorch/values.h"
#include "runtime/table/entries.h"
#include "runtime/table/errors.h"
#include "runtime/table/tensor_facts.h"

namespace torchwick::runtime {
namespace {

// The shim fails only for unusual tensors, such as nested ones.
template <class T>
T read(const shim::Getter<T>& getter, RawTensor tensor, const char* wanted) {
  T value{};
  if (getter(tensor, &value) != 0) {
    throw_shim_error(std::string("this kind of tensor has no ") + wanted);
  }
  return value;
}

int64_t call_for_int(tw_operator& op, tw_tensor tensor, int64_t tag, int64_t number) {
  const tw_value arguments[] = {tensor_value(tensor), {tag, {number}, {0}}};
  tw_value result;
  call_operator(op, 0, arguments, &result);
  return result.i;
}

// A dimension out of range goes to the operator, which throws torch's IndexError.
int64_t extent(const shim::ExtentGetter& getter, tw_operator& op, tw_tensor tensor,
               int64_t dimension) {
  RawTensor raw = libtorch->raw(tensor);
  const int64_t rank = read(shim::get_dim, raw, "dim");
  int64_t value = 0;
  if (dimension >= -rank && dimension < rank && getter(raw, dimension, &value) == 0) {
    return value;
  }
  if (tensor == nullptr) {
    const WithoutKeys unseen(WithoutKeys::kModes);
    const OwnedTensor same_rank(new_vector(0, kFloat));
    return call_for_int(op, same_rank.get(), TW_INT, dimension);
  }
  return call_for_int(op, tensor, TW_INT, dimension);
}

void require_strides(tw_tensor tensor) {
  if (tensor == nullptr) {
    throw_torch_error("strides() called on an undefined Tensor");
  }
}

int64_t property(tw_tensor tensor, int32_t which, int64_t argument) {
  static tw_operator size_op = {"size.int", "i", nullptr};
  static tw_operator stride_op = {"stride.int", "i", nullptr};
  static tw_operator contiguous_op = {"sym_is_contiguous", "B", nullptr};
  const RawTensor raw = libtorch->raw(tensor);
  switch (which) {
    case TW_DIM:
      return read(shim::get_dim, raw, "dim");
    case TW_NUMEL:
      return read(shim::get_numel, raw, "numel");
    case TW_SIZE:
      return extent(shim::get_size, size_op, tensor, argument);
    case TW_STRIDE:
      require_strides(tensor);
      return extent(shim::get_stride, stride_op, tensor, argument);
    case TW_STORAGE_OFFSET:
      return read(shim::get_storage_offset, raw, "storage offset");
    case TW_SCALAR_TYPE:
      return tensor != nullptr ? read(shim::get_dtype, raw, "dtype") : TW_DTYPE_UNDEFINED;
    case TW_ELEMENT_SIZE:
      if (tensor == nullptr) {
        throw_torch_error(
            "Cannot report itemsize of Tensor that doesn't have initialized dtype (e.g., "
            "caffe2::Tensor x(CPU), prior to calling mutable_data<T>() on x)");
      }
      return static_cast<int64_t>(shim::element_size(read(shim::get_dtype, raw, "dtype")));
    case TW_DEVICE_TYPE:
      return tensor != nullptr ? read(shim::get_device_type, raw, "device") : -1;
    case TW_DEVICE_INDEX:
      if (tensor == nullptr) {
        throw_torch_error("tensor does not have a device");
      }
      return read(shim::get_device_index, raw, "device");
    case TW_TENSOR_LAYOUT:
      return read(shim::get_layout, raw, "layout");
    case TW_IS_CONTIGUOUS:
      if (tensor == nullptr && argument != 0) {
        return 0;
      }
      if (argument == 0 && read(shim::get_layout, raw, "layout") == kStrided) {
        return read(shim::is_contiguous, raw, "contiguity") ? 1 : 0;
      }
      return call_for_int(contiguous_op, tensor, TW_MEMORY_FORMAT, argument);
    case TW_REQUIRES_GRAD:
      return symbols::requires_grad(static_cast<TensorImpl*>(raw.impl)) ? 1 : 0;
    default:
      return tensor_fact(tensor, which, argument);
  }
}

tw_value extents(const shim::Getter<int64_t*>& getter, tw_tensor tensor, const char* wanted) {
  const RawTensor raw = libtorch->raw(tensor);
  tw_value list = {TW_INTS, {0}, {read(shim::get_dim, raw, "dim")}};
  list.p = read(getter, raw, wanted);
  return list;
}

}  // namespace

void add_tensor_entries(tw_table& table) {
  table.tensor_retain = retain_tensor;
  table.tensor_release = release_tensor;
  table.tensor_property = [](tw_tensor tensor, int32_t which, int64_t argument, int64_t* out) {
    return guarded([&] { *out = property(tensor, which, argument); });
  };
  table.tensor_sizes = [](tw_tensor tensor, tw_value* out) {
    return guarded([&] { *out = extents(shim::get_sizes, tensor, "sizes"); });
  };
  table.tensor_strides = [](tw_tensor tensor, tw_value* out) {
    return guarded([&] {
      require_strides(tensor);
      *out = extents(shim::get_strides, tensor, "strides");
    });
  };
  table.tensor_data = [](tw_tensor tensor, int32_t dtype, int32_t writable, void** out) {
    return guarded([&] {
      *out = dtype != TW_DTYPE_ANY ? typed_data(tensor, dtype, writable != 0)
                                   : untyped_data(tensor, writable != 0);
    });
  };
  table.tensor_set_requires_grad = [](tw_tensor tensor, int32_t flag) {
    return guarded([&] {
      symbols::set_requires_grad(static_cast<TensorImpl*>(libtorch->raw(tensor).impl), flag != 0);
    });
  };
  table.tensor_item = [](tw_tensor tensor, int32_t dtype, void* out) {
    return guarded([&] { read_item(tensor, dtype, out); });
  };
}

}  // namespace torchwick::runtime
