// How C++ types cross to and from Python. The runtime does the converting: a caster only describes
// its type, reads it from a value and adds it to a result. A type with no caster does not compile.
#pragma once

#include <torchwick_lean/error.h>

namespace torchwick::lean {

template <class T, class = void>
struct Caster;

// The source may have a caster of its own for any type. See py_cast.h.
#ifdef TORCHWICK_USES_OBJECTS
template <class T, class = void>
struct CasterChoice {
  using Type = Caster<T>;
};
template <class T>
using CasterOf = typename CasterChoice<std::remove_cv_t<std::remove_reference_t<T>>>::Type;
#else
template <class T>
using CasterOf = Caster<std::remove_cv_t<std::remove_reference_t<T>>>;
#endif

template <>
struct Caster<void> {
  static constexpr tw_type type = {TW_NONE, 0, 0, 0, nullptr};
};

// pybind11 treats the character types as text.
template <class T>
constexpr bool is_number = std::is_arithmetic_v<T> && !std::is_same_v<T, char> &&
                           !std::is_same_v<T, wchar_t> && !std::is_same_v<T, char16_t> &&
                           !std::is_same_v<T, char32_t> && !std::is_same_v<T, decltype(u8'a')>;

template <class T>
struct Caster<T, std::enable_if_t<is_number<T>>> {
  static constexpr int32_t tag = std::is_same_v<T, bool>       ? TW_BOOL
                                 : std::is_floating_point_v<T> ? TW_DOUBLE
                                 : std::is_signed_v<T>         ? TW_INT
                                                               : TW_UINT;
  static_assert(sizeof(T) <= 8, "this type needs torch's own headers");
  static constexpr tw_type type = {tag, 0, sizeof(T), 0, nullptr};
  TORCHWICK_INLINE static T read(const tw_value& value) {
    if constexpr (tag == TW_DOUBLE) {
      return static_cast<T>(value.d);
    } else {
      return static_cast<T>(value.i);
    }
  }
  static void add(tw_result result, T number) { add_value(result, make_number(number)); }
};

#ifdef TORCHWICK_USES_STRING
template <>
struct Caster<std::string> {
  static constexpr tw_type type = {TW_STRING, 0, 0, 0, nullptr};
  static std::string read(const tw_value& value) {
    return {static_cast<const char*>(value.p), static_cast<size_t>(value.size)};
  }
  static void add(tw_result result, const std::string& text) {
    add_value(result, Text(text).value);
  }
};
#endif

#ifdef TORCHWICK_USES_STRING_VIEW
template <>
struct Caster<std::string_view> {
  static constexpr tw_type type = {TW_STRING, 0, 0, 0, nullptr};
  static std::string_view read(const tw_value& value) {
    return {static_cast<const char*>(value.p), static_cast<size_t>(value.size)};
  }
  static void add(tw_result result, std::string_view text) { add_value(result, Text(text).value); }
};
#endif

// None is the null pointer. Python's strings end in a zero.
template <>
struct Caster<const char*> {
  static constexpr tw_type type = {TW_STRING, TW_NULLABLE, 0, 0, nullptr};
  static const char* read(const tw_value& value) { return static_cast<const char*>(value.p); }
  static void add(tw_result result, const char* text) {
    add_value(result, text != nullptr ? Text(text).value : make_value(TW_NONE));
  }
};

template <class... Items>
struct TupleType {
  static constexpr const tw_type* items[] = {&CasterOf<Items>::type..., nullptr};
  static constexpr tw_type type = {TW_TUPLE, 0, 0, sizeof...(Items), items};
};

template <class Tuple, class Positions, class... Items>
struct TupleCaster;

template <class Tuple, size_t... Positions, class... Items>
struct TupleCaster<Tuple, std::index_sequence<Positions...>, Items...> : TupleType<Items...> {
  static Tuple read(const tw_value& value) {
    return Tuple(CasterOf<Items>::read(static_cast<const tw_value*>(value.p)[Positions])...);
  }
  template <class Given>
  static void add(tw_result result, Given&& tuple) {
    add_value(result, make_value(TW_TUPLE, 0, sizeof...(Items)));
    (CasterOf<Items>::add(result, std::get<Positions>(static_cast<Given&&>(tuple))), ...);
  }
};

template <class A, class B>
struct Caster<std::pair<A, B>> : TupleCaster<std::pair<A, B>, std::index_sequence<0, 1>, A, B> {};

#ifdef TORCHWICK_USES_TUPLE
template <class... Items>
struct Caster<std::tuple<Items...>>
    : TupleCaster<std::tuple<Items...>, std::index_sequence_for<Items...>, Items...> {};
#endif

}  // namespace torchwick::lean
