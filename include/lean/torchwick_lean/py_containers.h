// The casters of pybind11/stl.h that need Python's objects: sets, variants, lists and deques.
#pragma once

#include <torchwick_lean/py_function.h>
#include <torchwick_lean/stl_casters.h>

namespace torchwick::lean {

template <class Set, class Key>
class SetCaster {
  PYBIND11_TYPE_CASTER(Set, pybind11::detail::io_name("collections.abc.Set[", "set[") +
                                AnnotationOf<Key>() + pybind11::detail::const_name("]"));

  bool load(handle source, bool convert) {
    if (!pybind11::anyset::check_(source) &&
        !(convert &&
          isinstance(source, pybind11::module_::import("collections.abc").attr("Set")))) {
      return false;
    }
    for (const handle item : source) {
      type_caster<Key> key;
      if (!key.load(item, convert)) {
        return false;
      }
      value.insert(pybind11::detail::cast_op<Key>(std::move(key)));
    }
    return true;
  }

  template <class Given>
  static handle cast(Given&& keys, return_value_policy policy, handle parent) {
    pybind11::set made;
    for (const Key& key : keys) {
      const object item = converted(static_cast<PartOf<Given, const Key>>(key), policy, parent);
      if (!item || !made.add(item)) {
        return {};
      }
    }
    return made.release();
  }
};

#ifdef TORCHWICK_USES_DEQUE
template <class T>
struct Caster<std::deque<T>> : ListCaster<std::deque<T>, T> {};
#endif
#ifdef TORCHWICK_USES_LINKED_LIST
template <class T>
struct Caster<std::list<T>> : ListCaster<std::list<T>, T> {};
#endif
#ifdef TORCHWICK_USES_VARIANT
template <>
struct Caster<std::monostate> : Caster<void> {
  static void add(tw_result result, std::monostate) { add_value(result, make_value(TW_NONE)); }
};
#endif

}  // namespace torchwick::lean

#ifdef TORCHWICK_USES_SET
template <class Key, class Order>
class pybind11::detail::type_caster<std::set<Key, Order>>
    : public torchwick::lean::SetCaster<std::set<Key, Order>, Key> {};
#endif
#ifdef TORCHWICK_USES_UNORDERED_SET
template <class Key, class Hash, class Equal>
class pybind11::detail::type_caster<std::unordered_set<Key, Hash, Equal>>
    : public torchwick::lean::SetCaster<std::unordered_set<Key, Hash, Equal>, Key> {};
#endif

#ifdef TORCHWICK_USES_VARIANT
// An alternative that needs no conversion is preferred.
template <class... Alternatives>
class pybind11::detail::type_caster<std::variant<Alternatives...>> {
  using Variant = std::variant<Alternatives...>;
  PYBIND11_TYPE_CASTER(Variant,
                       torchwick::lean::joined(" | ",
                                               torchwick::lean::AnnotationOf<Alternatives>()...));

  bool load(handle source, bool convert) {
    return (load_as<Alternatives>(source, false) || ...) ||
           (convert && (load_as<Alternatives>(source, true) || ...));
  }
  template <class Given>
  static handle cast(Given&& variant, return_value_policy policy, handle parent) {
    const auto convert = [&](auto&& item) {
      return torchwick::lean::converted(static_cast<decltype(item)>(item), policy, parent);
    };
    return std::visit(convert, static_cast<Given&&>(variant)).release();
  }

 private:
  template <class T>
  bool load_as(handle source, bool convert) {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return source.is_none() && (value = T(), true);
    } else {
      type_caster<T> caster;
      return caster.load(source, convert) && (value = cast_op<T>(std::move(caster)), true);
    }
  }
};
#endif

#ifdef TORCHWICK_USES_STREAMS
namespace pybind11 {
inline std::ostream& operator<<(std::ostream& stream, const handle& source) {
  return stream << std::string(str(source));
}
}  // namespace pybind11
#endif
