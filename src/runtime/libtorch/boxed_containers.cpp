#include "runtime/libtorch/boxed_containers.h"

#include <algorithm>
#include <new>

namespace torchwick::runtime {
namespace {

struct RawTuple {
  const void* functions;
  uint64_t references;
  size_t inline_count;  // if it is zero, the items are in a vector that starts where they would
  RawIValue items[3];
  uint64_t type[2];
};

// c10::detail::DictImpl. Its types are shared_ptrs.
struct RawDict {
  void* functions;
  uint64_t references;
  uint64_t table[kEmptyBaseWords + 6];
  uint64_t key_type[2];
  uint64_t value_type[2];
};

Variable<void*> tuple_functions{"_ZTVN3c106ivalue5TupleE"};

RawTuple empty_tuple() {
  return {static_cast<const void*>(&*tuple_functions + kFirstVirtualFunction),
          kOneStrongAndOneWeak,
          0,
          {},
          {}};
}

bool tuple_layout_holds() {
  RawTuple pair = empty_tuple();
  pair.inline_count = 2;
  pair.items[0] = pair.items[1] = plain_ivalue(7, kIsInt);
  TorchStringStream text;
  print_ivalue(text, {&pair, kIsTuple});
  if (text.str() != "(7, 7)") {
    return false;
  }
  print_ivalue(text, OwnedIValue(new_tuple({pair.items[0]})));
  return text.str() == "(7, 7)(7,)";
}

}  // namespace

const LayoutCheck tuple_layout("tuples", tuple_layout_holds);

RawIValue new_tuple(Stack items) {
  auto* tuple = new (torch_allocate(sizeof(RawTuple))) RawTuple(empty_tuple());
  new (tuple->items) Stack(std::move(items));
  return {tuple, kIsTuple};
}

std::span<const RawIValue> items_in(const RawIValue& container) {
  if (container.kind == kIsList) {
    const auto& list = *static_cast<const RawListImpl*>(container.payload);
    return {list.items[0], list.items[1]};
  }
  const auto& tuple = *static_cast<const RawTuple*>(container.payload);
  return tuple.inline_count != 0
             ? std::span(tuple.items, tuple.inline_count)
             : std::span(*std::launder(reinterpret_cast<const Stack*>(tuple.items)));
}

void swap_contents(const RawIValue& one, const RawIValue& other) {
  if (one.kind == kIsList) {
    return std::swap(static_cast<RawListImpl*>(one.payload)->items,
                     static_cast<RawListImpl*>(other.payload)->items);
  }
  // Only Python can make a dictionary, so this layout has no check before its use. A key's type is
  // a singleton, and the table's last two words both point at its sentinel.
  auto& first = *static_cast<RawDict*>(one.payload);
  auto& second = *static_cast<RawDict*>(other.payload);
  const uint64_t* ends = std::end(first.table) - 2;
  if (first.key_type[0] != second.key_type[0] || ends[0] != ends[1] || ends[0] == 0) {
    throw_no_route("a c10::Dict that a kernel changes");
  }
  std::swap(first.table, second.table);
}

}  // namespace torchwick::runtime
