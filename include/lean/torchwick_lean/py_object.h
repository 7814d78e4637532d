// py::handle and py::object, and what every Python object can do.
//
// Source may declare these classes itself, so they are in no inline namespace. Each is one pointer,
// as pybind11's are, and the link step hides their symbols.
#pragma once

#include <torchwick_lean/cpython.h>
#include <torchwick_lean/guard.h>

#include <stdexcept>
#include <string>

#define PYBIND11_NAMESPACE pybind11
#define PYBIND11_NAMESPACE_BEGIN(name) namespace name {
#define PYBIND11_NAMESPACE_END(name) }

namespace pybind11 {

using ssize_t = Py_ssize_t;
using size_t = std::size_t;

enum class return_value_policy : uint8_t {
  automatic = TW_POLICY_AUTOMATIC,
  automatic_reference = TW_POLICY_AUTOMATIC_REFERENCE,
  take_ownership = TW_POLICY_TAKE_OWNERSHIP,
  copy = TW_POLICY_COPY,
  move = TW_POLICY_MOVE,
  reference = TW_POLICY_REFERENCE,
  reference_internal = TW_POLICY_REFERENCE_INTERNAL
};

class handle;
class object;
class iterator;

}  // namespace pybind11

namespace torchwick::lean {

using pybind11::handle;
using pybind11::object;
using pybind11::return_value_policy;

struct AnyObject {};
template <class T>
constexpr bool is_python_object = std::is_base_of_v<AnyObject, std::remove_reference_t<T>>;

// py_cast.h and py_call.h define these.
template <class T>
T from_python(const handle& source);
template <class T>
object as_object(T&& value);
template <class... Arguments>
object call_python(PyObject* function, return_value_policy policy, Arguments&&... arguments);

[[noreturn]] inline void throw_python_error();

// For what CPython's functions give.
inline PyObject* unless_null(PyObject* result) {
  if (result == nullptr) {
    throw_python_error();
  }
  return result;
}
template <class Number>
Number unless_failed(Number result) {
  if (result == -1) {
    throw_python_error();
  }
  return result;
}

enum class Place : uint8_t { kAttribute, kNamedAttribute, kItem, kInSequence, kInList, kInTuple };
template <Place Kind>
class Accessor;
struct Unpacked;

// The last parameters only put off the need for those classes until they are complete.
template <class Self, class Object = object, class Handle = handle,
          class Item = Accessor<Place::kItem>, class Attribute = Accessor<Place::kAttribute>,
          class Named = Accessor<Place::kNamedAttribute>, class Iterator = pybind11::iterator,
          class Star = Unpacked>
class ObjectInterface : public AnyObject {
 public:
  Iterator begin() const {
    return {unless_null(PyObject_GetIter(self())), typename Object::stolen_t()};
  }
  Iterator end() const { return {}; }

  Item operator[](Handle key) const { return {self(), borrow(key.ptr())}; }
  Item operator[](const char* key) const { return {self(), take(PyUnicode_FromString(key))}; }
  Attribute attr(Handle key) const { return {self(), borrow(key.ptr())}; }
  Named attr(const char* key) const { return {self(), key}; }
  Named doc() const { return attr("__doc__"); }
  Star operator*() const { return {self()}; }

  template <return_value_policy Policy = return_value_policy::automatic_reference,
            class... Arguments>
  Object operator()(Arguments&&... arguments) const {
    return call_python(self(), Policy, static_cast<Arguments&&>(arguments)...);
  }
  template <class T>
  bool contains(T&& item) const {
    return attr("__contains__")(static_cast<T&&>(item)).template cast<bool>();
  }

  bool is(const ObjectInterface& other) const { return self() == other.self(); }
  bool is_none() const { return self() == Py_None; }
  Py_ssize_t ref_count() const {
    const Object system = take(PyImport_ImportModule("sys"));
    return PyLong_AsSsize_t(
        take(PyObject_CallOneArg(system.attr("getrefcount").ptr(), self())).ptr());
  }
  Handle get_type() const { return TORCHWICK_ANY(Py_TYPE(self())); }

#define TORCHWICK_PYTHON_COMPARISON(name, kind)                                      \
  bool name(const ObjectInterface& other) const {                                    \
    return unless_failed(PyObject_RichCompareBool(self(), other.self(), kind)) == 1; \
  }
  TORCHWICK_PYTHON_COMPARISON(equal, Py_EQ)
  TORCHWICK_PYTHON_COMPARISON(not_equal, Py_NE)
  TORCHWICK_PYTHON_COMPARISON(operator<, Py_LT)
  TORCHWICK_PYTHON_COMPARISON(operator<=, Py_LE)
  TORCHWICK_PYTHON_COMPARISON(operator>, Py_GT)
  TORCHWICK_PYTHON_COMPARISON(operator>=, Py_GE)
#undef TORCHWICK_PYTHON_COMPARISON

  Object operator-() const { return take(PyNumber_Negative(self())); }
  Object operator~() const { return take(PyNumber_Invert(self())); }
  // clang-format off
#define TORCHWICK_NUMBER_OPERATORS(X) \
  X(+, Add) X(-, Subtract) X(*, Multiply) X(/, TrueDivide) X(|, Or) X(&, And) X(^, Xor) \
  X(<<, Lshift) X(>>, Rshift)
// clang-format on
#define TORCHWICK_PYTHON_ARITHMETIC(sign, name)                \
  Object operator sign(const ObjectInterface& other) const {   \
    return take(PyNumber_##name(self(), other.self()));        \
  }                                                            \
  Object operator sign## = (const ObjectInterface& other) {    \
    return take(PyNumber_InPlace##name(self(), other.self())); \
  }
  TORCHWICK_NUMBER_OPERATORS(TORCHWICK_PYTHON_ARITHMETIC)
#undef TORCHWICK_PYTHON_ARITHMETIC

 private:
  PyObject* self() const { return static_cast<const Self*>(this)->ptr(); }
  static Object take(PyObject* made) { return {unless_null(made), typename Object::stolen_t()}; }
  static Object borrow(PyObject* other) { return {other, typename Object::borrowed_t()}; }
};

}  // namespace torchwick::lean

namespace pybind11 {

class handle : public torchwick::lean::ObjectInterface<handle> {
 public:
  handle() = default;
  // A template, so that a 0 is no handle.
  template <class T,
            std::enable_if_t<std::is_same_v<T, PyObject*> || std::is_null_pointer_v<T>, int> = 0>
  handle(T pointer) : m_ptr(pointer) {}

  PyObject* ptr() const { return m_ptr; }
  PyObject*& ptr() { return m_ptr; }
  const handle& inc_ref() const& {
    if (m_ptr != nullptr) {
      Py_IncRef(m_ptr);
    }
    return *this;
  }
  const handle& dec_ref() const& {
    if (m_ptr != nullptr) {
      Py_DecRef(m_ptr);
    }
    return *this;
  }
  template <class T>
  T cast() const {
    return torchwick::lean::from_python<T>(*this);
  }
  explicit operator bool() const { return m_ptr != nullptr; }
  bool operator==(const handle& other) const { return m_ptr == other.m_ptr; }
  bool operator!=(const handle& other) const { return m_ptr != other.m_ptr; }

 protected:
  PyObject* m_ptr = nullptr;
};

class object : public handle {
 public:
  struct borrowed_t {};
  struct stolen_t {};

  object() = default;
  object(handle other, borrowed_t) : handle(other.inc_ref()) {}
  object(handle other, stolen_t) : handle(other) {}
  object(const object& other) : handle(other.inc_ref()) {}
  object(object&& other) noexcept : handle(other.release()) {}
  // The old object goes last, since dropping it may run code that looks at this one.
  object& operator=(const object& other) { return *this = object(other); }
  object& operator=(object&& other) noexcept {
    handle(std::exchange(m_ptr, other.release().ptr())).dec_ref();
    return *this;
  }
  ~object() { dec_ref(); }

  handle release() { return std::exchange(m_ptr, nullptr); }
  static bool check_(handle other) { return other.ptr() != nullptr; }

#define TORCHWICK_PYTHON_IN_PLACE(sign, name)               \
  object operator sign## = (const ObjectInterface& other) { \
    return *this = handle::operator sign## = (other);       \
  }
  TORCHWICK_NUMBER_OPERATORS(TORCHWICK_PYTHON_IN_PLACE)
#undef TORCHWICK_PYTHON_IN_PLACE
};

template <class T>
T reinterpret_borrow(handle source) {
  return {source, object::borrowed_t()};
}
template <class T>
T reinterpret_steal(handle source) {
  return {source, object::stolen_t()};
}

inline bool hasattr(handle owner, handle name) {
  return PyObject_HasAttr(owner.ptr(), name.ptr()) == 1;
}
inline bool hasattr(handle owner, const char* name) {
  return PyObject_HasAttrString(owner.ptr(), name) == 1;
}

#define TORCHWICK_ATTRIBUTE_FUNCTIONS(Name, get, set, key)                                 \
  inline object getattr(handle owner, Name name) {                                         \
    return reinterpret_steal<object>(torchwick::lean::unless_null(get(owner.ptr(), key))); \
  }                                                                                        \
  inline object getattr(handle owner, Name name, handle otherwise) {                       \
    if (PyObject* found = get(owner.ptr(), key)) {                                         \
      return reinterpret_steal<object>(found);                                             \
    }                                                                                      \
    PyErr_Clear();                                                                         \
    return reinterpret_borrow<object>(otherwise);                                          \
  }                                                                                        \
  inline void setattr(handle owner, Name name, handle value) {                             \
    torchwick::lean::unless_failed(set(owner.ptr(), key, value.ptr()));                    \
  }                                                                                        \
  inline void delattr(handle owner, Name name) { setattr(owner, name, handle()); }
TORCHWICK_ATTRIBUTE_FUNCTIONS(handle, PyObject_GetAttr, PyObject_SetAttr, name.ptr())
TORCHWICK_ATTRIBUTE_FUNCTIONS(const char*, PyObject_GetAttrString, PyObject_SetAttrString, name)
#undef TORCHWICK_ATTRIBUTE_FUNCTIONS

inline ssize_t hash(handle source) {
  return torchwick::lean::unless_failed(PyObject_Hash(source.ptr()));
}
inline size_t len(handle source) {
  return static_cast<size_t>(torchwick::lean::unless_failed(PyObject_Size(source.ptr())));
}

}  // namespace pybind11

namespace torchwick::lean {

inline object borrowed(handle source) { return pybind11::reinterpret_borrow<object>(source); }
inline object taken(PyObject* made) {
  return pybind11::reinterpret_steal<object>(unless_null(made));
}

// In a call, *items and **keywords.
struct UnpackedKeywords {
  handle keywords;
};
struct Unpacked {
  handle items;
  UnpackedKeywords operator*() const { return {items}; }
};

// An attribute or an item. It is read when first needed, and only once. Assigning to a temporary
// one changes its owner, and assigning to a named one changes only itself.
template <Place Kind>
class Accessor : public ObjectInterface<Accessor<Kind>> {
  using Key = std::conditional_t<Kind == Place::kNamedAttribute, const char*,
                                 std::conditional_t<(Kind > Place::kItem), size_t, object>>;

 public:
  Accessor(handle owner, Key key) : owner_(owner), key_(std::move(key)) {}
  Accessor(const Accessor&) = default;
  ~Accessor() = default;

  void operator=(const Accessor& other) && { write(other.read()); }
  void operator=(const Accessor& other) & { value_ = other.read(); }
  template <class T>
  void operator=(T&& value) && {
    write(as_object(static_cast<T&&>(value)));
  }
  template <class T>
  void operator=(T&& value) & {
    value_ = as_object(static_cast<T&&>(value));
  }

  operator object() const { return read(); }
  PyObject* ptr() const { return read().ptr(); }
  template <class T>
  T cast() const {
    return from_python<T>(read());
  }

 private:
  const object& read() const {
    if (!value_) {
      if constexpr (Kind < Place::kItem) {
        value_ = pybind11::getattr(owner_, key_);
      } else if constexpr (Kind == Place::kItem) {
        value_ = taken(PyObject_GetItem(owner_.ptr(), key_.ptr()));
      } else if constexpr (Kind == Place::kInSequence) {
        value_ = taken(PySequence_GetItem(owner_.ptr(), static_cast<Py_ssize_t>(key_)));
      } else {
        const auto& get = Kind == Place::kInList ? PyList_GetItem : PyTuple_GetItem;
        value_ = borrowed(unless_null(get(owner_.ptr(), static_cast<Py_ssize_t>(key_))));
      }
    }
    return value_;
  }

  void write(const object& value) const {
    if constexpr (Kind < Place::kItem) {
      pybind11::setattr(owner_, key_, value);
    } else if constexpr (Kind == Place::kItem) {
      unless_failed(PyObject_SetItem(owner_.ptr(), key_.ptr(), value.ptr()));
    } else if constexpr (Kind == Place::kInSequence) {
      unless_failed(PySequence_SetItem(owner_.ptr(), static_cast<Py_ssize_t>(key_), value.ptr()));
    } else {
      const auto& set = Kind == Place::kInList ? PyList_SetItem : PyTuple_SetItem;
      unless_failed(set(owner_.ptr(), static_cast<Py_ssize_t>(key_), value.inc_ref().ptr()));
    }
  }

  handle owner_;
  Key key_;
  mutable object value_;
};

}  // namespace torchwick::lean

namespace pybind11::detail {
inline namespace torchwick_v1 {
using obj_attr_accessor = torchwick::lean::Accessor<torchwick::lean::Place::kAttribute>;
using str_attr_accessor = torchwick::lean::Accessor<torchwick::lean::Place::kNamedAttribute>;
using item_accessor = torchwick::lean::Accessor<torchwick::lean::Place::kItem>;
using sequence_accessor = torchwick::lean::Accessor<torchwick::lean::Place::kInSequence>;
using list_accessor = torchwick::lean::Accessor<torchwick::lean::Place::kInList>;
using tuple_accessor = torchwick::lean::Accessor<torchwick::lean::Place::kInTuple>;
}  // namespace torchwick_v1
}  // namespace pybind11::detail
