// The casters that pybind11/stl.h adds.
#pragma once

#include <torchwick_lean/casters.h>

namespace torchwick::lean {

template <class T>
struct Caster<std::optional<T>> {
  static constexpr tw_type inner = CasterOf<T>::type;
  static_assert(inner.optional == 0, "nested optionals need torch's own headers");
  static constexpr tw_type type = {inner.tag, 1, inner.bytes, inner.item_count, inner.items};

  static std::optional<T> read(const tw_value& value) {
    return value.tag == TW_NONE ? std::nullopt : std::optional<T>(CasterOf<T>::read(value));
  }
  static void add(tw_result result, const std::optional<T>& item) {
    if (item) {
      CasterOf<T>::add(result, *item);
    } else {
      add_value(result, make_value(TW_NONE));
    }
  }
};

#ifdef TORCHWICK_USES_VECTOR
template <class T>
struct Caster<std::vector<T>> {
  static constexpr tw_type type = {TW_LIST, 0, 0, 1, TupleType<T>::items};

  static std::vector<T> read(const tw_value& value) {
    std::vector<T> list;
    list.reserve(static_cast<size_t>(value.size));
    for (int64_t i = 0; i < value.size; ++i) {
      list.push_back(Caster<T>::read(static_cast<const tw_value*>(value.p)[i]));
    }
    return list;
  }
  static void add(tw_result result, const std::vector<T>& list) {
    add_value(result, make_value(TW_LIST, 0, static_cast<int64_t>(list.size())));
    for (const T& item : list) {
      Caster<T>::add(result, item);
    }
  }
};
#endif

}  // namespace torchwick::lean
