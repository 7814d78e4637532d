// The casters that pybind11/stl.h adds.
#pragma once

#include <torchwick_lean/casters.h>

namespace torchwick::lean {

// The objects in a temporary are moved to Python, and others are copied.
template <class Whole, class Item>
using PartOf = std::conditional_t<std::is_reference_v<Whole> || !std::is_class_v<Item>, const Item&,
                                  std::conditional_t<std::is_const_v<Whole>, const Item&&, Item&&>>;

template <class T>
struct Caster<std::optional<T>> {
  static constexpr tw_type inner = CasterOf<T>::type;
  static_assert(inner.optional == 0, "nested optionals need torch's own headers");
  static constexpr tw_type type = {inner.tag, TW_OPTIONAL, inner.bytes, inner.item_count,
                                   inner.items};

  static std::optional<T> read(const tw_value& value) {
    return value.tag == TW_NONE ? std::nullopt : std::optional<T>(CasterOf<T>::read(value));
  }
  template <class Given>
  static void add(tw_result result, Given&& item) {
    if (item) {
      CasterOf<T>::add(result, static_cast<PartOf<Given, T>>(*item));
    } else {
      add_value(result, make_value(TW_NONE));
    }
  }
};

template <class List, class T>
struct ListCaster {
  static constexpr tw_type type = {TW_LIST, 0, 0, 1, TupleType<T>::items};

  static List read(const tw_value& value) {
    List list;
    reserve(list, static_cast<size_t>(value.size), 0);
    for (int64_t i = 0; i < value.size; ++i) {
      list.push_back(CasterOf<T>::read(static_cast<const tw_value*>(value.p)[i]));
    }
    return list;
  }
  template <class Given>
  static void add(tw_result result, Given&& list) {
    add_value(result, make_value(TW_LIST, 0, static_cast<int64_t>(list.size())));
    for (auto&& item : list) {
      CasterOf<T>::add(result, static_cast<PartOf<Given, T>>(item));
    }
  }

  template <class Vector>
  static auto reserve(Vector& list, size_t size, int) -> decltype(list.reserve(size)) {
    list.reserve(size);
  }
  static void reserve(List&, size_t, long) {}
};

#ifdef TORCHWICK_USES_VECTOR
template <class T>
struct Caster<std::vector<T>> : ListCaster<std::vector<T>, T> {};
#endif

#ifdef TORCHWICK_USES_ARRAY
template <class T, size_t Count>
struct Caster<std::array<T, Count>> {
  static constexpr tw_type type = {TW_LIST, 0, Count + 1, 1, TupleType<T>::items};

  static std::array<T, Count> read(const tw_value& value) {
    std::array<T, Count> list = {};
    for (size_t i = 0; i < Count; ++i) {
      list[i] = CasterOf<T>::read(static_cast<const tw_value*>(value.p)[i]);
    }
    return list;
  }
  template <class Given>
  static void add(tw_result result, Given&& list) {
    add_value(result, make_value(TW_LIST, 0, Count));
    for (auto&& item : list) {
      CasterOf<T>::add(result, static_cast<PartOf<Given, T>>(item));
    }
  }
};
#endif

template <class Map, class Key, class T>
struct MapCaster {
  static constexpr tw_type type = {TW_DICT, 0, 0, 2, TupleType<Key, T>::items};

  static Map read(const tw_value& value) {
    const auto* items = static_cast<const tw_value*>(value.p);
    Map map;
    for (int64_t i = 0; i < value.size; ++i) {
      map.emplace(CasterOf<Key>::read(items[2 * i]), CasterOf<T>::read(items[(2 * i) + 1]));
    }
    return map;
  }
  template <class Given>
  static void add(tw_result result, Given&& map) {
    add_value(result, make_value(TW_DICT, 0, static_cast<int64_t>(map.size())));
    for (auto& [key, item] : map) {
      CasterOf<Key>::add(result, static_cast<PartOf<Given, const Key>>(key));
      CasterOf<T>::add(result, static_cast<PartOf<Given, T>>(item));
    }
  }
};

#ifdef TORCHWICK_USES_MAP
template <class Key, class T>
struct Caster<std::map<Key, T>> : MapCaster<std::map<Key, T>, Key, T> {};
#endif
#ifdef TORCHWICK_USES_UNORDERED_MAP
template <class Key, class T>
struct Caster<std::unordered_map<Key, T>> : MapCaster<std::unordered_map<Key, T>, Key, T> {};
#endif

}  // namespace torchwick::lean
