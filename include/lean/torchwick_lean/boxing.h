// How C++ types cross torch's dispatcher, as the arguments and results of operators.
//
// A Boxed describes its type, reads it from a value and adds it to a result. For a type that only
// views its items, `read` gives a container that converts to it.
#pragma once

#include <torchwick_lean/call.h>
#include <torchwick_lean/request.h>

#include <string>
#include <vector>

namespace c10 {
inline namespace torchwick_v1 {
template <class Key, class T>
class Dict;
}  // namespace torchwick_v1
}  // namespace c10

namespace torchwick::lean::boxing {

template <class T>
using Plain = std::remove_cv_t<std::remove_reference_t<T>>;
template <class T, class... Wanted>
using IfOneOf = std::enable_if_t<(std::is_same_v<T, Wanted> || ...)>;

template <class T, class = void>
struct Boxed {
  static_assert(sizeof(T*) == 0, "an operator with this type needs torch's own headers");
};
template <class T>
using Held = decltype(Boxed<T>::read(tw_value()));

template <>
struct Boxed<void> {
  static constexpr tw_type type = {TW_NONE, 0, 0, 0, nullptr};
};

template <int32_t Tag, class T>
struct Single {
  static constexpr tw_type type = {Tag, 0, 8, 0, nullptr};
  static T read(const tw_value& value) { return static_cast<T>(value.i); }
  static void add(tw_result out, const T& item) { add_value(out, argument(item)); }
};

// Partial specialisations, so that a build instantiates only those that it uses.
template <class T>
struct Boxed<T, IfOneOf<T, bool>> : Single<TW_BOOL, T> {};
template <class T>
struct Boxed<T, IfOneOf<T, int64_t>> : Single<TW_INT, T> {};
template <class T>
struct Boxed<T, IfOneOf<T, c10::ScalarType>> : Single<TW_DTYPE, T> {};
template <class T>
struct Boxed<T, IfOneOf<T, c10::Layout>> : Single<TW_LAYOUT, T> {};
template <class T>
struct Boxed<T, IfOneOf<T, c10::MemoryFormat>> : Single<TW_MEMORY_FORMAT, T> {};
template <class T>
struct Boxed<T, IfOneOf<T, double>> : Single<TW_DOUBLE, T> {
  static T read(const tw_value& value) { return value.d; }
};
template <class T>
struct Boxed<T, IfOneOf<T, Tensor>> : Single<TW_TENSOR, T> {
  static T read(const tw_value& value) { return T::torchwick_share(value.tensor); }
};
template <class T>
struct Boxed<T, IfOneOf<T, at::Generator>> : Single<TW_GENERATOR, T> {
  static T read(const tw_value& value) { return T::torchwick_share(value.p); }
};
template <class T>
struct Boxed<T, IfOneOf<T, std::string, std::string_view>> : Single<TW_STRING, T> {
  static T read(const tw_value& value) {
    return {static_cast<const char*>(value.p), static_cast<size_t>(value.size)};
  }
  static void add(tw_result out, const T& text) { add_value(out, Text(text).value); }
};
template <class T>
struct Boxed<T, IfOneOf<T, c10::Device>> : Single<TW_DEVICE, T> {
  static T read(const tw_value& value) {
    return {static_cast<c10::DeviceType>(value.i), static_cast<c10::DeviceIndex>(value.size)};
  }
};
template <class T>
struct Boxed<T, IfOneOf<T, c10::Scalar>> : Single<TW_SCALAR, T> {
  static T read(const tw_value& value) { return T::torchwick_holding(value); }
};
template <class T>
struct Boxed<T, IfOneOf<T, c10::complex<double>>> : Single<TW_COMPLEX, T> {
  static T read(const tw_value& value) { return {value.d, value.imaginary}; }
  static void add(tw_result out, const T& number) { add_value(out, argument(c10::Scalar(number))); }
};
#ifdef TORCHWICK_USES_SYMBOLIC
template <class T>
struct Boxed<T, IfOneOf<T, c10::SymInt>> : Single<TW_SYMINT, T> {
  static T read(const tw_value& value) { return {AdoptSymbol(), SymbolicValue::shared(value)}; }
  static void add(tw_result out, const T& number) { add_value(out, number.operand()); }
};
template <class T>
struct Boxed<T, IfOneOf<T, c10::SymBool>> : Single<TW_SYMBOOL, T> {
  static T read(const tw_value& value) { return {AdoptSymbol(), SymbolicValue::shared(value)}; }
};
#endif

template <int32_t Tag, class... Items>
struct Container {
  static constexpr const tw_type* items[] = {&Boxed<Plain<Items>>::type..., nullptr};
  static constexpr tw_type type = {Tag, 0, 0, sizeof...(Items), items};
};

inline const tw_value& item_of(const tw_value& container, size_t position) {
  return static_cast<const tw_value*>(container.p)[position];
}

template <class T>
struct Boxed<std::optional<T>> {
  static constexpr tw_type inner = Boxed<Plain<T>>::type;
  static_assert(inner.optional == 0, "nested optionals need torch's own headers");
  static constexpr tw_type type = {inner.tag, TW_OPTIONAL, inner.bytes, inner.item_count,
                                   inner.items};
  static std::optional<Held<Plain<T>>> read(const tw_value& value) {
    return value.tag == TW_NONE ? std::nullopt : std::optional(Boxed<Plain<T>>::read(value));
  }
  template <class Optional>
  static void add(tw_result out, const Optional& item) {
    item ? Boxed<Plain<T>>::add(out, *item) : add_value(out, make_value(TW_NONE));
  }
};
template <class T>
struct Boxed<T, IfOneOf<T, c10::OptionalIntArrayRef>>
    : Boxed<std::optional<Plain<decltype(*std::declval<T>())>>> {};
#ifdef TORCHWICK_USES_SYMBOLIC
template <class T>
struct Boxed<T, IfOneOf<T, c10::OptionalSymIntArrayRef>>
    : Boxed<std::optional<typename T::value_type>> {};
#endif

template <class T>
struct Boxed<std::vector<T>> : Container<TW_LIST, T> {
  static std::vector<T> read(const tw_value& value) {
    static_assert(std::is_same_v<Held<T>, T>, "a list of views needs torch's own headers");
    std::vector<T> list;
    list.reserve(static_cast<size_t>(value.size));
    while (list.size() < static_cast<size_t>(value.size)) {
      list.push_back(Boxed<T>::read(item_of(value, list.size())));
    }
    return list;
  }
  template <class List>
  static void add(tw_result out, const List& list) {
    add_value(out, make_value(TW_LIST, 0, static_cast<int64_t>(list.size())));
    for (const T& item : list) {
      Boxed<T>::add(out, item);
    }
  }
};

template <class T, class = void>
constexpr int32_t kArrayTag = std::is_same_v<T, int64_t>  ? TW_INTS
                              : std::is_same_v<T, double> ? TW_DOUBLES
                              : std::is_same_v<T, Tensor> ? TW_TENSORS
                                                          : TW_NONE;
template <class T>
struct Boxed<c10::ArrayRef<T>, std::enable_if_t<kArrayTag<T> == TW_NONE>> : Boxed<std::vector<T>> {
};
template <class T>
struct Boxed<c10::ArrayRef<T>, std::enable_if_t<kArrayTag<T> != TW_NONE>> : Boxed<std::vector<T>> {
  static constexpr tw_type type = {kArrayTag<T>, 0, 0, 0, nullptr};
  static c10::ArrayRef<T> read(const tw_value& value) {
    return {static_cast<const T*>(value.p), static_cast<size_t>(value.size)};
  }
};

template <class T>
struct Boxed<c10::List<T>> : Boxed<std::vector<T>> {
  static c10::List<T> read(const tw_value& value) {
    return c10::List<T>::torchwick_adopt(Boxed<std::vector<T>>::read(value));
  }
};

#ifdef TORCHWICK_USES_ARRAY
template <class T, size_t Count>
struct Boxed<std::array<T, Count>> : Boxed<std::vector<T>> {
  static std::array<T, Count> read(const tw_value& value) {
    TORCH_CHECK(value.size == Count, "Tried to convert a List with ", value.size,
                " elements to a fixed-size array of size ", Count);
    std::array<T, Count> list = {};
    for (size_t i = 0; i < Count; ++i) {
      list[i] = Boxed<T>::read(item_of(value, i));
    }
    return list;
  }
};
#endif

template <class Key, class T>
struct Boxed<c10::Dict<Key, T>> : Container<TW_DICT, Key, T> {
  static c10::Dict<Key, T> read(const tw_value& value) {
    c10::Dict<Key, T> dict;
    for (size_t i = 0; i < static_cast<size_t>(value.size); ++i) {
      dict.insert(Boxed<Key>::read(item_of(value, 2 * i)),
                  Boxed<T>::read(item_of(value, (2 * i) + 1)));
    }
    dict.torchwick_forget_changes();
    return dict;
  }
  static void add(tw_result out, const c10::Dict<Key, T>& dict) {
    add_value(out, make_value(TW_DICT, 0, static_cast<int64_t>(dict.size())));
    for (const auto& entry : dict) {
      Boxed<Key>::add(out, entry.key());
      Boxed<T>::add(out, entry.value());
    }
  }
};

// torch shares these with a kernel's caller, which sees a change.
template <class T>
constexpr bool is_shared = false;
template <class T>
constexpr bool is_shared<c10::List<T>> = true;
template <class Key, class T>
constexpr bool is_shared<c10::Dict<Key, T>> = true;
template <class T>
constexpr bool is_shared<std::optional<T>> = is_shared<T>;

template <class... Items>
void add_tuple(tw_result out, const Items&... items) {
  add_value(out, make_value(TW_TUPLE, 0, sizeof...(Items)));
  (Boxed<Items>::add(out, items), ...);
}

#ifdef TORCHWICK_USES_TUPLE
template <class... Items>
struct Boxed<std::tuple<Items...>> : Container<TW_TUPLE, Items...> {
  static std::tuple<Items...> read([[maybe_unused]] const tw_value& value) {
    [[maybe_unused]] size_t next = 0;
    return std::tuple<Items...>{Boxed<Items>::read(item_of(value, next++))...};
  }
  static void add(tw_result out, const std::tuple<Items...>& tuple) {
    std::apply([&](const auto&... items) { add_tuple(out, items...); }, tuple);
  }
};
#endif

template <class Result, class... Parameters>
constexpr tw_function kSignature = {nullptr,
                                    nullptr,
                                    0,
                                    &Container<TW_TUPLE, Parameters...>::type,
                                    &Boxed<Plain<Result>>::type,
                                    nullptr,
                                    nullptr,
                                    nullptr};

}  // namespace torchwick::lean::boxing
