// py::cast and py::detail::type_caster.
//
// There are two kinds of caster. A lean one (casters.h) describes its type, and the runtime does
// the converting. A type_caster converts by itself: the source may write one, and the classes for
// Python's types have theirs. Each kind can stand for the other.
#pragma once

#include <torchwick_lean/binding.h>
#include <torchwick_lean/bound_casters.h>
#include <torchwick_lean/py_names.h>
#include <torchwick_lean/py_types.h>
#include <torchwick_lean/readable_name.h>

namespace torchwick::lean {

template <class T>
struct Holding : tw_holder {
  template <class... Parts>
  explicit Holding(Parts&&... parts)
      : tw_holder{[](tw_holder* self) { delete static_cast<Holding*>(self); }, nullptr},
        held(static_cast<Parts&&>(parts)...) {}
  T held;
};

// An object that the runtime has read as some type.
class Reading {
 public:
  Reading() = default;
  Reading(Reading&& other) noexcept
      : value(other.value), kept_(std::exchange(other.kept_, nullptr)) {}
  Reading& operator=(Reading&&) = delete;
  ~Reading() { reset(); }

  bool read(const tw_type& type, handle source, bool convert) {
    reset();
    ask_runtime(python()->read, &type, source.ptr(), int32_t{convert}, &kept_, &value);
    return kept_ != nullptr;
  }

  tw_value value = {};

 private:
  void reset() {
    if (tw_holder* kept = std::exchange(kept_, nullptr)) {
      const InPython in_python;
      kept->release(kept);
    }
  }
  tw_holder* kept_ = nullptr;
};

// These give a new reference, or null with perhaps an exception set.
inline handle make_deferred(const tw_deferred& value, return_value_policy policy, handle parent) {
  void* made = nullptr;
  ask_runtime(python()->make, &value, static_cast<int32_t>(policy), parent.ptr(), &made);
  return static_cast<PyObject*>(made);
}

template <class T>
handle make_object(T&& value, return_value_policy policy, handle parent) {
  const auto add = [](const void* given, tw_result result) noexcept -> tw_error {
    try {
      auto* item = static_cast<std::remove_reference_t<T>*>(const_cast<void*>(given));
      CasterOf<std::decay_t<T>>::add(result, static_cast<T&&>(*item));
      return nullptr;
    } catch (...) {
      return CasterException::note();
    }
  };
  return make_deferred({__builtin_addressof(value), add}, policy, parent);
}

// What a caster that holds a T gives to a parameter of type Wanted.
template <class Wanted, class T = std::remove_cv_t<std::remove_reference_t<Wanted>>>
using Given = std::conditional_t<std::is_lvalue_reference_v<Wanted>, T&, T&&>;

template <class T, class = void>
constexpr bool converts_when_loaded = false;
template <class T>
constexpr bool converts_when_loaded<T, std::void_t<decltype(&T::torchwick_converted)>> = true;

#if defined(NDEBUG) && !defined(PYBIND11_DETAILED_ERROR_MESSAGES)
constexpr bool kDetailedErrors = false;
#else
constexpr bool kDetailedErrors = true;
#endif
constexpr const char* kHowToSeeDetails =
    "(#define PYBIND11_DETAILED_ERROR_MESSAGES or compile in debug mode for details)";

// As pybind11 writes it in messages.
inline std::string demangled(const std::type_info& type) {
  std::string name = readable_name(type);
  erase_each(name, "torchwick_v1::");
  erase_each(name, "pybind11::");
  return name;
}

}  // namespace torchwick::lean

#define PYBIND11_TYPE_CASTER(type, ...)                       \
 protected:                                                   \
  type value;                                                 \
                                                              \
 public:                                                      \
  static constexpr auto name = __VA_ARGS__;                   \
  operator type&() { return value; }                          \
  operator type&&() && { return static_cast<type&&>(value); } \
  template <class TorchwickWanted>                            \
  using cast_op_type = ::torchwick::lean::Given<TorchwickWanted>

#define PYBIND11_MAKE_OPAQUE(...)                             \
  template <>                                                 \
  struct torchwick::lean::CasterChoice<__VA_ARGS__> {         \
    using Type = ::torchwick::lean::BoundCaster<__VA_ARGS__>; \
  };

namespace pybind11::detail {
inline namespace torchwick_v1 {

template <bool Condition, class T = void>
using enable_if_t = std::enable_if_t<Condition, T>;

// For a type that has a lean caster.
template <class T, class = void>
class type_caster {
 public:
  using torchwick_is_lean = T;
  static constexpr torchwick::lean::AnnotationOf<T> name = {};
  template <class Wanted>
  using cast_op_type = torchwick::lean::Given<Wanted>;

  type_caster() = default;
  type_caster(type_caster&& other) noexcept
      : reading_(std::move(other.reading_)), made_(std::exchange(other.made_, nullptr)) {}
  ~type_caster() { reset(); }

  bool load(handle source, bool convert) {
    reset();
    return reading_.read(torchwick::lean::CasterOf<T>::type, source, convert);
  }
  template <class U>
  static handle cast(U&& value, return_value_policy policy, handle parent) {
    if constexpr (std::is_same_v<std::decay_t<U>, T> || torchwick::lean::is_bound_class<T>) {
      return torchwick::lean::make_object(static_cast<U&&>(value), policy, parent);
    } else {
      return torchwick::lean::make_object<T>(static_cast<U&&>(value), policy, parent);
    }
  }

  operator T&() {
    if constexpr (torchwick::lean::is_bound_class<T>) {
      return torchwick::lean::CasterOf<T>::read(reading_.value);
    } else {
      if (made_ == nullptr) {
        made_ = new torchwick::lean::Holding<T>(torchwick::lean::CasterOf<T>::read(reading_.value));
      }
      return static_cast<torchwick::lean::Holding<T>*>(made_)->held;
    }
  }
  operator T&&() && { return static_cast<T&&>(operator T&()); }

 private:
  void reset() {
    if (tw_holder* made = std::exchange(made_, nullptr)) {
      made->release(made);
    }
  }
  torchwick::lean::Reading reading_;
  tw_holder* made_ = nullptr;
};

template <class T>
using make_caster = type_caster<std::decay_t<T>>;

// Python keeps the object of a bound class, so that is never moved from.
template <class T, class Loaded>
decltype(auto) cast_op(Loaded&& caster) {
  if constexpr (torchwick::lean::is_bound_class<std::decay_t<T>>) {
    return caster.operator std::decay_t<T>&();
  } else if constexpr (std::is_lvalue_reference_v<Loaded>) {
    return caster.operator typename make_caster<T>::template cast_op_type<T&>();
  } else {
    return std::forward<Loaded>(caster)
        .operator typename make_caster<T>::template cast_op_type<T&&>();
  }
}

template <class T>
class type_caster<T, enable_if_t<std::is_base_of_v<handle, T>>> {
 public:
  static constexpr auto name = [] {
    if constexpr (std::is_same_v<T, handle> || std::is_same_v<T, object>) {
      return const_name("object");
    } else if constexpr (std::is_same_v<T, args> || std::is_same_v<T, kwargs>) {
      return io_name(std::is_same_v<T, args> ? "*args" : "**kwargs", T::torchwick_name);
    } else if constexpr (std::is_pointer_v<decltype(T::torchwick_name)>) {
      return const_name(T::torchwick_name);
    } else {
      return T::torchwick_name;
    }
  }();
  template <class Wanted>
  using cast_op_type = torchwick::lean::Given<Wanted>;

  bool load(handle source, [[maybe_unused]] bool convert) {
    if constexpr (std::is_same_v<T, handle>) {
      value_ = source;
    } else if (T::check_(source) && !torchwick::lean::converts_when_loaded<T>) {
      value_ = reinterpret_borrow<T>(source);
    } else if constexpr (torchwick::lean::converts_when_loaded<T>) {
      if (convert || T::check_(source)) {
        value_ = T::torchwick_converted(source);
      }
    } else if constexpr (std::is_same_v<T, float_>) {
      if (int_::check_(source) && torchwick::lean::python()->has_pybind_3_1() != 0) {
        value_ = float_(torchwick::lean::borrowed(source));
      }
    }
    return value_.ptr() != nullptr;
  }
  static handle cast(const handle& source, return_value_policy, handle) { return source.inc_ref(); }
  operator T&() { return value_; }
  operator T&&() && { return std::move(value_); }

 private:
  static T nothing() {
    if constexpr (std::is_same_v<T, handle>) {
      return {};
    } else {
      return reinterpret_steal<T>(handle());
    }
  }
  T value_ = nothing();
};

}  // namespace torchwick_v1
}  // namespace pybind11::detail

namespace torchwick::lean {

using pybind11::detail::type_caster;

template <class T, class = void>
constexpr bool has_type_caster = !std::is_void_v<T>;
template <class T>
constexpr bool has_type_caster<
    T,
    std::void_t<typename std::enable_if_t<!std::is_void_v<T>, type_caster<T>>::torchwick_is_lean>> =
    false;

inline void add_object(tw_result result, handle made) {
  const auto owned = pybind11::reinterpret_steal<object>(made);
  add_value(result, make_span(TW_PYTHON, owned.ptr(), 0));
}

// The lean caster for a type_caster.
template <class T>
struct Converting {
  using Loaded = Holding<type_caster<T>>;

  static tw_error load(void* source, int32_t convert, tw_holder** out) noexcept {
    Loaded* loaded = nullptr;
    tw_error error = nullptr;
    try {
      loaded = new Loaded();
      if (loaded->held.load(static_cast<PyObject*>(source), convert != 0)) {
        *out = std::exchange(loaded, nullptr);
      }
    } catch (...) {
      error = CasterException::note();
    }
    delete loaded;
    return error;
  }
  static tw_error annotate(int32_t is_result, tw_text_sink sink, void* context) noexcept {
    try {
      const std::string text = type_caster<T>::name.text(is_result != 0);
      sink(context, text.data(), text.size());
      return nullptr;
    } catch (...) {
      return current_error();
    }
  }

  // A caster may serve only for results.
  template <class U, class = decltype(std::declval<type_caster<U>&>().load(handle(), true))>
  static constexpr auto loader(int) {
    return Converting<U>::load;
  }
  template <class U>
  static constexpr std::nullptr_t loader(long) {
    return nullptr;
  }

  static constexpr tw_converter converter = {{}, loader<T>(0), annotate};
  static constexpr const tw_type* items[] = {&converter.type};
  static constexpr tw_type type = {TW_PYTHON, 0,
                                   std::is_same_v<T, pybind11::args> ? int32_t{TW_REST_POSITIONAL}
                                   : std::is_same_v<T, pybind11::kwargs> ? int32_t{TW_REST_KEYWORDS}
                                                                         : 0,
                                   1, items};

  static T read(const tw_value& value) {
    // With -fsanitize=undefined, gcc cannot compare a function's address in a constant.
    static_assert(!std::is_null_pointer_v<decltype(loader<T>(0))>,
                  "this type cannot be an argument");
    auto* holder = static_cast<tw_holder*>(const_cast<void*>(value.p));
    return pybind11::detail::cast_op<T>(std::move(static_cast<Loaded*>(holder)->held));
  }
  template <class U>
  static void add(tw_result result, U&& item) {
    void* parent = nullptr;
    const auto policy = static_cast<return_value_policy>(python()->result_policy(result, &parent));
    add_object(result, type_caster<T>::cast(static_cast<U&&>(item), policy,
                                            static_cast<PyObject*>(parent)));
  }
};

template <class T>
struct CasterChoice<T, std::enable_if_t<has_type_caster<T>>> {
  using Type = Converting<T>;
};

// A result only.
template <Place Kind>
struct Caster<Accessor<Kind>> : Converting<object> {};

template <class T>
struct Caster<T, std::enable_if_t<std::is_null_pointer_v<T> || std::is_same_v<T, std::nullopt_t>>>
    : Caster<void> {
  static void add(tw_result result, T) { add_value(result, make_value(TW_NONE)); }
};
template <>
struct Caster<char*> : Caster<const char*> {
  static void read(const tw_value&) = delete;
};

// A string of one character, in Latin-1.
template <>
struct Caster<char> : Caster<const char*> {
  static char read(const tw_value& value) {
    const auto* bytes = static_cast<const unsigned char*>(value.p);
    if (bytes == nullptr || value.size == 0) {
      throw pybind11::value_error(std::string("Cannot convert ") +
                                  (bytes == nullptr ? "None" : "empty string") + " to a character");
    }
    const int64_t first_size = bytes[0] < 0x80 ? 1 : bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    if (value.size == 1) {
      return static_cast<char>(bytes[0]);
    }
    if (value.size == 2 && (bytes[0] & 0xFC) == 0xC0) {
      return static_cast<char>((bytes[0] << 6) | (bytes[1] & 0x3F));
    }
    throw pybind11::value_error(value.size == first_size
                                    ? "Character code point not in range(0x100)"
                                    : "Expected a character, but multi-character string found");
  }
  static void add(tw_result result, char letter) {
    const auto code = static_cast<unsigned char>(letter);
    const char bytes[] = {static_cast<char>(0xC0 | (code >> 6)), static_cast<char>(code & 0xBF)};
    add_value(result,
              code < 0x80 ? make_span(TW_STRING, &letter, 1) : make_span(TW_STRING, bytes, 2));
  }
};

template <class T>
[[noreturn]] void refuse_cast(const handle& source) {
  throw pybind11::cast_error("Unable to cast Python instance of type " +
                             readable(source.get_type()) + " to C++ type '" +
                             (kDetailedErrors ? demangled(typeid(std::remove_pointer_t<T>)) + "'"
                                              : std::string("?' ") + kHowToSeeDetails));
}

template <class T>
T from_python([[maybe_unused]] const handle& source) {
  using Plain = std::decay_t<T>;
  if constexpr (is_python_object<T>) {
    static_assert(!std::is_reference_v<T>, "a cast cannot give a reference to this type");
    return T(borrowed(source));
  } else if constexpr (!std::is_void_v<T>) {
    static_assert(!std::is_reference_v<T> || is_bound_class<Plain>,
                  "a cast cannot give a reference to this type");
    type_caster<Plain> caster;
    if (!caster.load(source, true)) {
      refuse_cast<Plain>(source);
    }
    return pybind11::detail::cast_op<T>(std::move(caster));
  }
}

// Null, perhaps with an exception set, if it has no Python form.
template <class T>
object converted(T&& value, return_value_policy policy, handle parent = {}) {
  if constexpr (is_python_object<T>) {
    return borrowed(value.ptr());
  } else {
    return pybind11::reinterpret_steal<object>(
        make_object(static_cast<T&&>(value), policy, parent));
  }
}

template <class T>
object as_object(T&& value) {
  if constexpr (std::is_same_v<std::decay_t<T>, PyObject*>) {
    return borrowed(value);
  } else {
    return converted(static_cast<T&&>(value), return_value_policy::automatic_reference);
  }
}

}  // namespace torchwick::lean

namespace pybind11 {

template <class T>
T cast(const handle& source) {
  return torchwick::lean::from_python<T>(source);
}
template <class T, std::enable_if_t<!torchwick::lean::is_python_object<T>, int> = 0>
object cast(T&& value, return_value_policy policy = return_value_policy::automatic_reference,
            handle parent = handle()) {
  return torchwick::lean::converted(static_cast<T&&>(value), policy, parent);
}

template <class T>
handle type::handle_of() {
  void* found = torchwick::lean::python()->class_type(&torchwick::lean::Bound<T>::description);
  if (found == nullptr) {
    pybind11_fail("pybind11::detail::get_type_info: unable to find type info for \"" +
                  torchwick::lean::demangled(typeid(T)) + '"');
  }
  return static_cast<PyObject*>(found);
}

// As in pybind11, a C++ type that is not bound has no instances, and nor does at::Tensor.
template <class T>
bool isinstance(handle source) {
  if constexpr (std::is_base_of_v<object, T>) {
    return T::check_(source);
  } else if constexpr (std::is_base_of_v<torchwick::lean::BoundCaster<T>,
                                         torchwick::lean::CasterOf<T>>) {
    void* found = torchwick::lean::python()->class_type(&torchwick::lean::Bound<T>::description);
    return found != nullptr && isinstance(source, static_cast<PyObject*>(found));
  } else {
    static_assert(!std::is_same_v<T, handle>, "every object is a py::handle");
    return false;
  }
}

}  // namespace pybind11
