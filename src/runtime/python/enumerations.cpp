#include "runtime/python/enumerations.h"

#include <string_view>

#include "runtime/cpython/embedded.h"
#include "runtime/libtorch/libtorch.h"
#include "runtime/python/bound_class.h"
#include "runtime/python/define_function.h"
#include "runtime/python/enumerators.h"
#include "runtime/table/errors.h"
#include "runtime/table/run_function.h"

namespace torchwick::runtime {
namespace {

// The types of an enumeration's methods, which are kept as long as it is.
struct EnumerationTypes {
  explicit EnumerationTypes(const Class& described)
      : bound(*described.definition.bound),
        number{described.has(TW_ENUM_UNSIGNED) ? TW_UINT : TW_INT, 0, width_of(bound), 0, nullptr} {
  }

  const tw_class& bound;
  tw_type number;
  const tw_type* items[3] = {&bound.type, &self, &number};
  tw_type self = {TW_ENUM, 0, 0, 1, &items[0]};
  tw_type takes_self = {TW_TUPLE, 0, 0, 1, &items[1]};
  tw_type takes_number = {TW_TUPLE, 0, 0, 1, &items[2]};
  tw_type nothing = {};
};

tw_error construct_enumerator(void* closure, const tw_value* arguments, tw_result result) {
  return guarded([&] {
    tw_value made = {TW_NEW_OBJECT, {0}, {0}};
    made.bound = &static_cast<EnumerationTypes*>(closure)->bound;
    made.p = new_enumerator(*made.bound, arguments[0].i);
    result->add(made);
  });
}

tw_error give_number(void* closure, const tw_value* arguments, tw_result result) {
  const tw_type& number = static_cast<EnumerationTypes*>(closure)->number;
  const int unused = 64 - (8 * number.bytes);
  const int64_t value =
      number.tag == TW_INT ? (arguments[0].i << unused) >> unused : arguments[0].i;
  return guarded([&] { result->add({TW_INT, {value}, {0}}); });
}

}  // namespace

void define_enumeration(const tw_scope_object& scope) {
  const Class& described = *scope.described;
  auto* types = new EnumerationTypes(described);
  for (const auto& [name, argument] : {std::pair("__init__", "value"), {"__setstate__", "state"}}) {
    const tw_parameter parameter = {argument, 0, {}};
    define_function(scope, {name, nullptr, TW_FUNCTION_CONSTRUCTOR, &types->takes_number,
                            &types->nothing, &parameter, construct_enumerator, types});
  }
  for (const std::string_view name :
       {"__int__", "__index__", "__hash__", "__getstate__", "value"}) {
    define_function(scope,
                    {name.data(), nullptr, name == "value" ? uint32_t{TW_FUNCTION_GETTER} : 0U,
                     &types->takes_self, &types->number, nullptr, give_number, types});
  }
  call_embedded("enums.add_operators", "Oziiii", scope.object, described.definition.doc,
                described.has(TW_ENUM_CONVERTIBLE) ? 1 : 0,
                described.has(TW_ENUM_ARITHMETIC) ? 1 : 0, described.has(TW_ENUM_UNSIGNED) ? 1 : 0,
                libtorch->has_pybind_3_1 ? 1 : 0);
}

}  // namespace torchwick::runtime
