// Calls that a binary makes through abi_operators.h, with arguments and results of any shape.
#pragma once

#include <torchwick/abi_operators.h>
#include <torchwick_lean/error.h>

namespace torchwick::lean {

inline const tw_operators_table& operators() { return *runtime()->operators; }

// `entry` is `request` or `call_typed`, and `what` its first argument.
template <class Entry, class What, class Give, class Take>
void exchange_values(Entry entry, What what, const tw_type& result, Give adds, Take takes) {
  struct Sides {
    Give& adds;
    Take& takes;
  } sides = {adds, takes};
  const tw_exchange exchange = {
      &result, &sides,
      [](void* closure, tw_result out) noexcept {
        return as_error([&] { static_cast<Sides*>(closure)->adds(out); });
      },
      [](void* closure, const tw_value* value) noexcept {
        return as_error([&] { static_cast<Sides*>(closure)->takes(*value); });
      }};
  check(entry(what, &exchange));
}

inline bool holds_handle(const tw_value& value) { return value.tag >= TW_SYMINT; }

// For arguments and a result that are no containers. The caller owns a handle that it gets.
inline tw_value request(tw_request what, std::initializer_list<tw_value> arguments,
                        int32_t result_tag = TW_NONE) {
  tw_value result = {};
  exchange_values(
      operators().request, what, {result_tag, 0, 8, 0, nullptr},
      [&](tw_result out) {
        add_value(out, make_value(TW_TUPLE, 0, static_cast<int64_t>(arguments.size())));
        for (const tw_value& argument : arguments) {
          add_value(out, argument);
        }
      },
      [&](const tw_value& value) {
        result = value;
        if (holds_handle(value)) {
          operators().handle_retain(value.p);
        }
      });
  return result;
}

}  // namespace torchwick::lean
