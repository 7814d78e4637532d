// How a caster says what its type is called in signatures.
#pragma once

#include <torchwick_lean/casters.h>
#include <torchwick_lean/py_errors.h>

namespace torchwick::lean {

struct Annotation {};

// An argument's type is often wider than a result's.
struct Words : Annotation {
  constexpr Words(const char* argument, const char* result) : argument(argument), result(result) {}
  std::string text(bool is_result) const { return is_result ? result : argument; }
  const char* argument;
  const char* result;
};

template <class First, class Second>
struct Joined : Annotation {
  constexpr Joined(First first, const char* between, Second second)
      : first(first), between(between), second(second) {}
  std::string text(bool is_result) const {
    return first.text(is_result) + between + second.text(is_result);
  }
  First first;
  const char* between;
  Second second;
};

// A callable's parameters have the opposite role to its own.
template <class T, bool IsOpposite = false>
struct AnnotationOf : Annotation {
  std::string text(bool is_result) const {
    std::string made;
    const tw_text_sink assign = [](void* target, const char* data, size_t size) {
      static_cast<std::string*>(target)->assign(data, size);
    };
    ask_runtime(python()->annotate, &CasterOf<T>::type, int32_t{is_result != IsOpposite}, assign,
                &made);
    return made;
  }
};

template <class First, class Second,
          class = std::enable_if_t<std::is_base_of_v<Annotation, First> &&
                                   std::is_base_of_v<Annotation, Second>>>
constexpr Joined<First, Second> operator+(const First& first, const Second& second) {
  return {first, "", second};
}

constexpr Words joined(const char*) { return {"", ""}; }
template <class First, class... Rest>
constexpr auto joined([[maybe_unused]] const char* between, const First& first,
                      const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return Joined(first, between, joined(between, rest...));
  }
}

}  // namespace torchwick::lean

namespace pybind11::detail {
inline namespace torchwick_v1 {

constexpr torchwick::lean::Words io_name(const char* argument, const char* result) {
  return {argument, result};
}
constexpr torchwick::lean::Words const_name(const char* name) { return {name, name}; }
// gettext has a macro of this name.
#ifndef _
constexpr torchwick::lean::Words _(const char* name) { return {name, name}; }
#endif

template <class... Names>
constexpr auto concat(const Names&... names) {
  return torchwick::lean::joined(", ", names...);
}

}  // namespace torchwick_v1
}  // namespace pybind11::detail
