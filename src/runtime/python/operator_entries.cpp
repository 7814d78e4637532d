#include "runtime/python/operator_entries.h"

#include "runtime/cpython/embedded.h"
#include "runtime/libtorch/autocast.h"
#include "runtime/libtorch/dispatcher.h"
#include "runtime/libtorch/guards.h"
#include "runtime/libtorch/python_route.h"
#include "runtime/libtorch/python_values.h"
#include "runtime/libtorch/symbolic.h"
#include "runtime/loader/loader.h"
#include "runtime/python/callbacks.h"
#include "runtime/python/library.h"
#include "runtime/table/boxed_entries.h"
#include "runtime/table/guards.h"
#include "runtime/table/typed_operators.h"
#include "runtime/table/value_tree.h"

namespace torchwick::runtime {
namespace {

// In the order of tw_request.
constexpr char kRequests[][24] = {"symbolic.apply",     "symbolic.same",   "symbolic.extent",
                                  "symbolic.extents",   "guards.key_bits", "library.fall_through",
                                  "autograd.define",    "autograd.apply",  "autograd.saved",
                                  "autograd.needs_grad"};

void serve_request(int32_t request, const tw_exchange& exchange) {
  const bool had_gil = PyGILState_Check() != 0;
  const AttachedMidCall attached(kAsUsual);
  ValueStore store;
  ValueTree given(store);
  throw_if(exchange.give(exchange.closure, &given));
  for (tw_value& value : given.items()) {
    if (value.tag == TW_CALLBACK) {
      const auto& callback = *static_cast<const tw_callback*>(value.p);
      const CallbackUse use =
          had_gil && callback.retain == nullptr ? CallbackUse::kWithGil : CallbackUse::kWithoutGil;
      value = span_value(TW_HANDLE, python_callback(callback, use).release(), 0);
      store.adopt(value.p, release_handle);
    }
  }
  if (request == TW_REQUEST_FUNCTION) {
    tw_value& name = given.items()[0];
    name = store.kept(text_value(demangle(std::string(text_of(name)).c_str())));
  }
  const PythonCall call(kAsUsual, kRequests[request], given.items());
  const tw_value result = value_from_python(*exchange.result, call.result(), store);
  throw_if(exchange.take(exchange.closure, &result));
}

constexpr tw_operators_table kOperatorsTable = {
    [](int32_t request, const tw_exchange* exchange) {
      return guarded([&] { serve_request(request, *exchange); });
    },
    retain_handle,
    release_handle,
    library_block,
    [](const char* name, int32_t* out) {
      return guarded([&] { *out = has_operator(name) ? 1 : 0; });
    },
    [](const char* name, const tw_function* signature, tw_typed_operator* out) {
      return guarded([&] { *out = find_typed_operator(name, *signature); });
    },
    [](tw_typed_operator op, const tw_exchange* exchange) {
      return guarded([&] { call_typed(op, *exchange); });
    },
    [](tw_tensor tensor, int32_t property, int64_t dimension, tw_value* out) {
      return guarded([&] { *out = plain_extent(tensor, property, dimension); });
    },
    [](tw_tensor tensor, int32_t property, tw_value* out) {
      return guarded([&] { *out = plain_extents(tensor, property); });
    },
    [](uint64_t bits, tw_guard* guard) {
      return guarded([&] { enter<WithoutKeys>(*guard, bits); });
    },
    [](int32_t action, int32_t device_type, int64_t argument, int64_t* out) {
      return guarded(
          [&] { *out = autocast_action(action, static_cast<int8_t>(device_type), argument); });
    },
    [](int32_t dtype, tw_tensor tensor, int32_t device_type, tw_tensor* out) {
      return guarded([&] {
        *out = cached_cast(static_cast<int8_t>(dtype), tensor, static_cast<int8_t>(device_type));
      });
    },
    &boxed_table};

}  // namespace

void add_operator_entries(tw_table& table) { table.operators = &kOperatorsTable; }

}  // namespace torchwick::runtime
