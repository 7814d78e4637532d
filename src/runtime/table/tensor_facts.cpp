#include "runtime/table/tensor_facts.h"

#include "runtime/libtorch/references.h"
#include "runtime/libtorch/shim.h"
#include "runtime/libtorch/symbols.h"
#include "runtime/libtorch/tensor_checks.h"
#include "runtime/table/blobs.h"
#include "runtime/table/entries.h"
#include "runtime/table/errors.h"

namespace torchwick::runtime {
namespace {

int64_t strides_like(RawTensor tensor) {
  constexpr int64_t kChannelsLast = 2;
  constexpr int64_t kChannelsLast3d = 3;
  int64_t rank = 0;
  int32_t layout = 0;
  if (shim::get_dim(tensor, &rank) != 0 || shim::get_layout(tensor, &layout) != 0 || layout != 0) {
    return 0;
  }
  if (rank == 4 && symbols::is_like_channels_last(static_cast<TensorImpl*>(tensor.impl))) {
    return kChannelsLast;
  }
  return rank == 5 && symbols::is_like_channels_last_3d(static_cast<TensorImpl*>(tensor.impl))
             ? kChannelsLast3d
             : 0;
}

// torch counts a contiguous tensor as dense before it looks at the strides.
bool is_dense(RawTensor tensor) {
  int32_t layout = 0;
  bool contiguous = false;
  if (shim::get_layout(tensor, &layout) == 0 && layout == 0) {
    shim::is_contiguous(tensor, &contiguous);
  }
  return contiguous || symbols::is_dense(static_cast<TensorImpl*>(tensor.impl));
}

void* act(const RawTensor& tensor, int32_t action, int64_t argument) {
  switch (action) {
    case TW_GRAD: {
      if (!symbols::grad) {
        return libtorch->raw(owned_tensor(PythonCall("tensors.grad", {routed(tensor)}).result()))
            .impl;
      }
      void* gradient = symbols::grad(static_cast<TensorImpl*>(tensor.impl))->impl;
      retain_tensor(libtorch->handle(gradient));
      return gradient;
    }
    case TW_DATA:
      return pointer_in(symbols::data(tensor));
    case TW_VARIABLE_DATA:
      return pointer_in(symbols::variable_data(tensor));
    case TW_TENSOR_DATA:
      return pointer_in(symbols::tensor_data(tensor));
    case TW_WAIT_FOR_COLLECTIVES:
      return pointer_in(symbols::wait_for_collectives(tensor));
    case TW_REQUIRE_GRAD:
      symbols::require_grad(tensor, argument != 0);
      return libtorch->undefined;
    case TW_RETAIN_GRAD:
      symbols::retain_grad(tensor);
      return libtorch->undefined;
    default:
      throw std::logic_error("unknown tensor action " + std::to_string(action));
  }
}

}  // namespace

int64_t tensor_fact(tw_tensor tensor, int32_t which, int64_t argument) {
  const RawTensor raw = libtorch->raw(tensor);
  switch (which) {
    case TW_IS_CONJ:
      return symbols::is_conj(raw);
    case TW_IS_NEG:
      return symbols::is_neg(raw);
    case TW_IS_INFERENCE:
      return symbols::is_inference(raw);
    case TW_IS_LEAF:
      return symbols::is_leaf(raw);
    case TW_IS_VIEW:
      return symbols::is_view(raw);
    case TW_RETAINS_GRAD:
      return symbols::retains_grad(raw);
    case TW_VERSION:
      return symbols::version(raw);
    case TW_IS_DENSE:
      return is_dense(raw);
    case TW_STRIDES_LIKE:
      return strides_like(raw);
    case TW_FITS_32_BITS:
      return symbols::fits_32_bits(raw, argument);
    default:
      throw std::logic_error("unknown tensor property " + std::to_string(which));
  }
}

void add_tensor_fact_entries(tw_table& table) {
  table.tensor_action = [](tw_tensor tensor, int32_t action, int64_t argument, tw_tensor* out) {
    return guarded([&] { *out = libtorch->handle(act(libtorch->raw(tensor), action, argument)); });
  };
  table.tensor_from_blob = [](void* data, const tw_value* arguments, tw_tensor* out) {
    const tw_value all[6] = {arguments[0], arguments[1], arguments[2], arguments[3]};
    tw_owner* owner = nullptr;
    return guarded([&] { *out = from_blob(data, all, owner); });
  };
  table.check_tensors = [](const char* what, const char* caller, const tw_tensor_argument* tensors,
                           size_t count) {
    return guarded([&] { check_tensors(what, caller, {tensors, count}); });
  };
}

}  // namespace torchwick::runtime
