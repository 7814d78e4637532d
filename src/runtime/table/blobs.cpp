#include "runtime/table/blobs.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/references.h"
#include "runtime/libtorch/shim.h"
#include "runtime/libtorch/storages.h"
#include "runtime/table/format.h"

namespace torchwick::runtime {
namespace {

// The shim loses torch's errors, so the likely ones are raised here.
tw_tensor through_shim(void* data, const tw_value* arguments, tw_owner*& owner) {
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
  const tw_value& device = arguments[arguments[5].tag != TW_NONE ? 5 : 3];
  void* memory = data == nullptr && is_empty && device.i == kCpu ? &nothing : data;
  RawTensor* made = nullptr;
  const auto create = [&](const auto& function, auto... more) {
    return function(memory, arguments[0].size, sizes.data(),
                    arguments[1].tag != TW_NONE ? arguments[1].p : strides.data(), arguments[4].i,
                    static_cast<int32_t>(arguments[2].i), static_cast<int32_t>(device.i),
                    static_cast<int32_t>(device.size), &made, more...);
  };
  const auto release = [](void* /*data*/, void* self) {
    static_cast<tw_owner*>(self)->release(static_cast<tw_owner*>(self));
  };
  const int32_t status = owner == nullptr || memory == nullptr
                             ? create(shim::create_tensor_from_blob)
                             : create(shim::from_owned_blob, kStrided, nullptr, 0, +release,
                                      std::exchange(owner, nullptr));
  if (status != 0) {
    throw_shim_error("from_blob cannot make a tensor of this memory on " +
                     format_parts({&device, 1}));
  }
  return adopt_handle(made);
}

}  // namespace

tw_tensor from_blob(void* data, const tw_value* arguments, tw_owner*& owner) {
  return tensor_maker_layout.holds() ? make_over_memory(data, arguments, owner)
                                     : through_shim(data, arguments, owner);
}

}  // namespace torchwick::runtime
