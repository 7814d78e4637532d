#include "runtime/table/boxed_entries.h"

#include "runtime/libtorch/custom_classes.h"
#include "runtime/libtorch/ivalues.h"
#include "runtime/libtorch/schema_types.h"
#include "runtime/table/kernels.h"
#include "runtime/table/value_tree.h"

namespace torchwick::runtime {
namespace {

void require_boxed_values() {
  if (!can_box_all()) {
    throw_no_route("a c10::IValue that torch holds");
  }
}

tw_value box(const tw_exchange& exchange) {
  require_boxed_values();
  ValueStore store;
  ValueTree given(store);
  throw_if(exchange.give(exchange.closure, &given));
  return boxed_value(boxed(*exchange.result, given.root()));
}

void unbox(const tw_value& item, const tw_exchange& exchange) {
  ValueStore store;
  const tw_value value = unboxed(*exchange.result, ivalue_in(item), store);
  throw_if(exchange.take(exchange.closure, &value));
}

const CustomClass& class_in(tw_defined_class defined) {
  return *static_cast<const CustomClass*>(defined);
}

void* define_method(const CustomClass& owner, const tw_function& method) {
  auto* kernel = new Kernel{{}, owner.binary(), method, method.name, nullptr, true};
  return owner.add_method(method, method_schema(method),
                          [kernel](Stack& stack) { run_method(*kernel, stack); });
}

}  // namespace

constexpr tw_boxed_table boxed_table = {
    [](const tw_value* item) { retain_ivalue(ivalue_in(*item)); },
    [](const tw_value* item) { release_ivalue(ivalue_in(*item)); },
    [](const tw_value* item, tw_boxed_facts* out) {
      return guarded([&] { *out = {kind_name(ivalue_in(*item)), item_type_of(ivalue_in(*item))}; });
    },
    [](const tw_exchange* exchange, tw_value* out) {
      return guarded([&] { *out = box(*exchange); });
    },
    [](const tw_value* item, const tw_exchange* exchange) {
      return guarded([&] { unbox(*item, *exchange); });
    },
    [](tw_result result, const tw_value* argument, const tw_exchange* exchange) {
      result->change_argument(argument, *exchange);
    },
    [](const tw_custom_class* custom, const tw_class_names* names, tw_defined_class* out) {
      return guarded([&] {
        require_boxed_values();
        *out = &CustomClass::define(*custom, *names);
      });
    },
    [](tw_defined_class defined, const tw_function* method, void** out) {
      return guarded([&] { *out = define_method(class_in(defined), *method); });
    },
    [](tw_defined_class defined, const char* name, void* getter, void* setter) {
      return guarded([&] { class_in(defined).add_property(name, getter, setter); });
    },
    [](const tw_custom_class* custom, tw_value* out) {
      return guarded([&] { *out = boxed_value(CustomClass::of(*custom).new_object()); });
    },
    [](const tw_custom_class* custom, const tw_value* item, void* object) {
      return guarded([&] { CustomClass::fill(*custom, ivalue_in(*item), object); });
    },
    [](const tw_custom_class* custom, const tw_value* item, void** out) {
      return guarded([&] { *out = CustomClass::of(*custom).object_in(ivalue_in(*item)); });
    }};

}  // namespace torchwick::runtime
