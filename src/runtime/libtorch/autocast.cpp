#include "runtime/libtorch/autocast.h"

#include "runtime/libtorch/python_route.h"

namespace torchwick::runtime {
namespace {

// In the order of tw_autocast_action. Each takes at most two small integers, and gives at most one.
using AutocastFunction = Export<int32_t(int32_t, int32_t)>;
AutocastFunction autocast_functions[] = {
    AutocastFunction("_ZN2at8autocast19is_autocast_enabledEN3c1010DeviceTypeE"),
    AutocastFunction("_ZN2at8autocast20set_autocast_enabledEN3c1010DeviceTypeEb"),
    AutocastFunction("_ZN2at8autocast18get_autocast_dtypeEN3c1010DeviceTypeE"),
    AutocastFunction("_ZN2at8autocast18set_autocast_dtypeEN3c1010DeviceTypeENS1_10ScalarTypeE"),
    AutocastFunction("_ZN2at8autocast25is_autocast_cache_enabledEv"),
    AutocastFunction("_ZN2at8autocast26set_autocast_cache_enabledEb"),
    AutocastFunction("_ZN2at8autocast11clear_cacheEv"),
    AutocastFunction("_ZN2at8autocast17increment_nestingEv"),
    AutocastFunction("_ZN2at8autocast17decrement_nestingEv")};

Export<Returned(int8_t, const RawTensor&, int8_t)> cast_with_cache{
    "_ZN2at8autocast11cached_castEN3c1010ScalarTypeERKNS_6TensorENS1_10DeviceTypeE"};

}  // namespace

int64_t autocast_action(int32_t action, int8_t device_type, int64_t argument) {
  const AutocastFunction& function = autocast_functions[action];
  if (!function) {
    return integer_of(
        PythonCall("values.autocast", {routed(action), routed(device_type), routed(argument)})
            .result());
  }
  const auto given = static_cast<int32_t>(argument);
  const int32_t result = function(action < TW_AUTOCAST_CACHES ? device_type : given, given);
  // The others give a single byte.
  return action >= TW_AUTOCAST_NEST ? result : result & 0xFF;
}

tw_tensor cached_cast(int8_t dtype, tw_tensor tensor, int8_t device_type) {
  if (!cast_with_cache) {
    return owned_tensor(PythonCall("values.autocast_tensor",
                                   {routed(dtype), tensor_value(tensor), routed(device_type)})
                            .result());
  }
  return libtorch->handle(pointer_in(cast_with_cache(dtype, libtorch->raw(tensor), device_type)));
}

}  // namespace torchwick::runtime
