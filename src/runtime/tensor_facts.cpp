#include "runtime/tensor_facts.h"

#include <algorithm>
#include <span>
#include <vector>

#include "runtime/errors.h"
#include "runtime/format.h"
#include "runtime/libtorch.h"
#include "runtime/tensors.h"

namespace torchwick::runtime {
namespace {

using Test = bool(const RawTensor&);
using Getter = Returned(const RawTensor&);

int64_t strides_like(RawTensor tensor) {
  constexpr int64_t kChannelsLast = 2;
  constexpr int64_t kChannelsLast3d = 3;
  int64_t rank = 0;
  int32_t layout = 0;
  if (libtorch->get_dim(&tensor, &rank) != 0 || libtorch->get_layout(&tensor, &layout) != 0 ||
      layout != 0) {
    return 0;
  }
  if (rank == 4 &&
      TORCHWICK_FUNCTION("_ZNK3c1010TensorImpl37compute_strides_like_channels_last_2dEv",
                         bool(void*))(tensor.impl)) {
    return kChannelsLast;
  }
  return rank == 5 &&
                 TORCHWICK_FUNCTION("_ZNK3c1010TensorImpl37compute_strides_like_channels_last_3dEv",
                                    bool(void*))(tensor.impl)
             ? kChannelsLast3d
             : 0;
}

// torch counts a contiguous tensor as dense before it looks at the strides.
bool is_dense(RawTensor tensor) {
  int32_t layout = 0;
  bool contiguous = false;
  if (libtorch->get_layout(&tensor, &layout) == 0 && layout == 0) {
    libtorch->is_contiguous(&tensor, &contiguous);
  }
  return contiguous ||
         TORCHWICK_FUNCTION("_ZNK3c1010TensorImpl33compute_non_overlapping_and_denseEv",
                            bool(void*))(tensor.impl);
}

void* act(const RawTensor& tensor, int32_t action, int64_t argument) {
  switch (action) {
    case TW_GRAD: {
      void* gradient =
          TORCHWICK_FUNCTION("_ZNK3c1010TensorImpl4gradEv", const RawTensor*(void*))(tensor.impl)
              ->impl;
      retain_tensor(libtorch->handle(gradient));
      return gradient;
    }
    case TW_DATA:
      return pointer_in(TORCHWICK_FUNCTION("_ZNK2at10TensorBase4dataEv", Getter)(tensor));
    case TW_VARIABLE_DATA:
      return pointer_in(TORCHWICK_FUNCTION("_ZNK2at10TensorBase13variable_dataEv", Getter)(tensor));
    case TW_TENSOR_DATA:
      return pointer_in(TORCHWICK_FUNCTION("_ZNK2at10TensorBase11tensor_dataEv", Getter)(tensor));
    case TW_REQUIRE_GRAD:
      TORCHWICK_FUNCTION("_ZNK2at10TensorBase14requires_grad_Eb", void(const RawTensor&, bool))(
          tensor, argument != 0);
      return libtorch->undefined;
    case TW_RETAIN_GRAD:
      TORCHWICK_FUNCTION("_ZNK2at10TensorBase11retain_gradEv", void(const RawTensor&))(tensor);
      return libtorch->undefined;
    default:
      throw std::logic_error("unknown tensor action " + std::to_string(action));
  }
}

tw_tensor from_blob(void* data, const tw_value* arguments) {
  const std::span sizes(static_cast<const int64_t*>(arguments[0].p),
                        static_cast<size_t>(arguments[0].size));
  std::vector<int64_t> strides(sizes.size(), 1);
  for (size_t i = sizes.size(); i-- > 0;) {
    if (sizes[i] < 0) {
      throw_torch_error("Trying to create tensor with negative dimension " +
                        std::to_string(sizes[i]) + ": " + format_parts({arguments, 1}));
    }
    if (i > 0) {
      __builtin_mul_overflow(strides[i], std::max<int64_t>(sizes[i], 1), &strides[i - 1]);
    }
  }
  if (arguments[1].tag != TW_NONE && arguments[1].size != arguments[0].size) {
    throw_torch_error("dimensionality of sizes (" + std::to_string(arguments[0].size) +
                      ") must match dimensionality of strides (" +
                      std::to_string(arguments[1].size) + ")");
  }
  // Given no memory the shim would allocate, and torch's own function would not.
  static int64_t nothing = 0;
  const bool is_empty = std::ranges::count(sizes, 0) != 0;
  const tw_value& device = arguments[3];
  RawTensor* made = nullptr;
  if (TORCHWICK_FUNCTION("aoti_torch_create_tensor_from_blob",
                         int32_t(void*, int64_t, const int64_t*, const void*, int64_t, int32_t,
                                 int32_t, int32_t, RawTensor**))(
          data == nullptr && is_empty && device.i == 0 ? &nothing : data, arguments[0].size,
          sizes.data(), arguments[1].tag != TW_NONE ? arguments[1].p : strides.data(), 0,
          static_cast<int32_t>(arguments[2].i), static_cast<int32_t>(device.i),
          static_cast<int32_t>(device.size), &made) != 0) {
    throw_shim_error("from_blob cannot make a tensor of this memory on " +
                     format_parts({&device, 1}));
  }
  return adopt_handle(made);
}

void check_tensors(const std::string& what, const char* caller,
                   std::span<const tw_tensor_argument> given) {
  struct RawArgument {
    const RawTensor* tensor;
    const char* name;
    int32_t position;
  };
  std::vector<RawTensor> tensors;
  std::vector<RawArgument> arguments;
  tensors.reserve(given.size());
  for (const auto& [tensor, name, position] : given) {
    arguments.push_back({&tensors.emplace_back(libtorch->raw(tensor)), name, position});
  }
  const std::string name = "checkAll" + what;
  libtorch->require<void(const char*, RawList)>("_ZN2at" + std::to_string(name.size()) + name +
                                                "EPKcN3c108ArrayRefINS_9TensorArgEEE")(
      caller, {arguments.data(), arguments.size()});
}

}  // namespace

int64_t tensor_fact(tw_tensor tensor, int32_t which, int64_t argument) {
  const RawTensor raw = libtorch->raw(tensor);
  switch (which) {
    case TW_IS_CONJ:
      return TORCHWICK_FUNCTION("_ZN2at6native7is_conjERKNS_6TensorE", Test)(raw);
    case TW_IS_NEG:
      return TORCHWICK_FUNCTION("_ZN2at6native6is_negERKNS_6TensorE", Test)(raw);
    case TW_IS_INFERENCE:
      return TORCHWICK_FUNCTION("_ZN2at6native12is_inferenceERKNS_6TensorE", Test)(raw);
    case TW_IS_LEAF:
      return TORCHWICK_FUNCTION("_ZNK2at10TensorBase7is_leafEv", Test)(raw);
    case TW_IS_VIEW:
      return TORCHWICK_FUNCTION("_ZNK2at10TensorBase7is_viewEv", Test)(raw);
    case TW_RETAINS_GRAD:
      return TORCHWICK_FUNCTION("_ZNK2at10TensorBase12retains_gradEv", Test)(raw);
    case TW_VERSION:
      return TORCHWICK_FUNCTION("_ZNK2at10TensorBase8_versionEv", int64_t(const RawTensor&))(raw);
    case TW_IS_DENSE:
      return is_dense(raw);
    case TW_STRIDES_LIKE:
      return strides_like(raw);
    case TW_FITS_32_BITS:
      return TORCHWICK_FUNCTION("_ZN2at6native20canUse32BitIndexMathERKNS_10TensorBaseEl",
                                bool(const RawTensor&, int64_t))(raw, argument);
    default:
      throw std::logic_error("unknown tensor property " + std::to_string(which));
  }
}

void add_tensor_fact_entries(tw_table& table) {
  table.tensor_action = [](tw_tensor tensor, int32_t action, int64_t argument, tw_tensor* out) {
    return guarded([&] { *out = libtorch->handle(act(libtorch->raw(tensor), action, argument)); });
  };
  table.tensor_from_blob = [](void* data, const tw_value* arguments, tw_tensor* out) {
    return guarded([&] { *out = from_blob(data, arguments); });
  };
  table.check_tensors = [](const char* what, const char* caller, const tw_tensor_argument* tensors,
                           size_t count) {
    return guarded([&] { check_tensors(what, caller, {tensors, count}); });
  };
}

}  // namespace torchwick::runtime
