// The classes for Python's built-in types.
#pragma once

#include <torchwick_lean/py_errors.h>

#include <string_view>

namespace torchwick::lean {

template <class T>
using IfIntegral = std::enable_if_t<std::is_integral_v<T>, int>;

inline object checked_as(object source, bool (*fits)(handle), const char* name) {
  if (source && !fits(source)) {
    throw pybind11::type_error(std::string("Object of type '") +
                               static_cast<const char*>(Py_TYPE(source.ptr())->tp_name) +
                               "' is not an instance of '" + name + "'");
  }
  return source;
}

inline PyObject* bool_of(PyObject* source) {
  return PyBool_FromLong(unless_failed(PyObject_IsTrue(source)));
}
inline PyObject* dict_of(PyObject* source) {
  return PyObject_CallOneArg(TORCHWICK_ANY(&PyDict_Type), source);
}
inline bool is_iterable(PyObject* source) {
  const auto made = pybind11::reinterpret_steal<object>(PyObject_GetIter(source));
  if (!made) {
    PyErr_Clear();
  }
  return static_cast<bool>(made);
}

inline std::string_view view_of_bytes(PyObject* bytes) {
  char* data = nullptr;
  Py_ssize_t size = 0;
  unless_failed(PyBytes_AsStringAndSize(bytes, &data, &size));
  return {data, static_cast<size_t>(size)};
}

// What an iterator's operator-> gives, when its items are made on demand.
template <class T>
struct Pointed {
  T item;
  const T* operator->() const { return &item; }
};

// The items of a list or a tuple are borrowed, and those of another sequence can be assigned to.
template <Place Kind>
class PlaceIterator {
 public:
  using value_type = std::conditional_t<Kind == Place::kInSequence, object, handle>;
  using reference = std::conditional_t<Kind == Place::kInSequence, Accessor<Kind>, const handle>;
  using pointer = Pointed<reference>;
  using difference_type = Py_ssize_t;
  using iterator_category = std::random_access_iterator_tag;

  PlaceIterator() = default;
  PlaceIterator(handle items, size_t at) : items_(items), at_(static_cast<Py_ssize_t>(at)) {}

  reference operator[](Py_ssize_t steps) const {
    const Accessor<Kind> item(items_, static_cast<size_t>(at_ + steps));
    if constexpr (Kind == Place::kInSequence) {
      return item;
    } else {
      return item.ptr();
    }
  }
  reference operator*() const { return (*this)[0]; }
  pointer operator->() const { return {**this}; }
  PlaceIterator& operator+=(Py_ssize_t steps) { return at_ += steps, *this; }
  PlaceIterator& operator-=(Py_ssize_t steps) { return *this += -steps; }
  PlaceIterator& operator++() { return *this += 1; }
  PlaceIterator& operator--() { return *this += -1; }
  PlaceIterator operator++(int) { return ++*this - 1; }
  PlaceIterator operator--(int) { return --*this + 1; }
  PlaceIterator operator+(Py_ssize_t steps) const { return PlaceIterator(*this) += steps; }
  PlaceIterator operator-(Py_ssize_t steps) const { return *this + -steps; }
  Py_ssize_t operator-(const PlaceIterator& other) const { return at_ - other.at_; }
  bool operator==(const PlaceIterator& other) const { return at_ == other.at_; }
  bool operator!=(const PlaceIterator& other) const { return at_ != other.at_; }
  bool operator<(const PlaceIterator& other) const { return at_ < other.at_; }

 private:
  handle items_;
  Py_ssize_t at_ = 0;
};

class DictIterator {
 public:
  using value_type = std::pair<handle, handle>;
  using reference = const value_type;
  using pointer = Pointed<value_type>;
  using difference_type = Py_ssize_t;
  using iterator_category = std::forward_iterator_tag;

  DictIterator() = default;
  explicit DictIterator(handle dict) : dict_(dict), next_(0) { ++*this; }

  reference operator*() const { return item_; }
  pointer operator->() const { return {item_}; }
  DictIterator& operator++() {
    if (PyDict_Next(dict_.ptr(), &next_, &item_.first.ptr(), &item_.second.ptr()) == 0) {
      next_ = -1;
    }
    return *this;
  }
  DictIterator operator++(int) { return std::exchange(*this, ++DictIterator(*this)); }
  bool operator==(const DictIterator& other) const { return next_ == other.next_; }
  bool operator!=(const DictIterator& other) const { return next_ != other.next_; }

 private:
  handle dict_;
  Py_ssize_t next_ = -1;
  value_type item_;
};

template <class T>
constexpr bool is_keyword = std::is_same_v<T, UnpackedKeywords>;
template <class... Keywords>
object keywords_of(Keywords&&... keywords);

}  // namespace torchwick::lean

// What each class starts with. `fits` tests a PyObject*, `made` is what the class makes of the
// py::object `other`, and `shown` is its name in signatures.
#define TORCHWICK_PYTHON_CLASS(Name, Base, shown, fits, made)                         \
 public:                                                                              \
  static constexpr const char* torchwick_name = shown;                                \
  static bool check_(::pybind11::handle other) { return other && fits(other.ptr()); } \
  Name(::pybind11::handle other, borrowed_t kind) : Base(other, kind) {}              \
  Name(::pybind11::handle other, stolen_t kind) : Base(other, kind) {}                \
  Name(const ::pybind11::object& other) : Base((made).release(), stolen_t()) {}       \
  template <::torchwick::lean::Place Kind>                                            \
  Name(const ::torchwick::lean::Accessor<Kind>& item) : Name(::pybind11::object(item)) {}
#define TORCHWICK_CHECKS(Name, Base, shown, fits) \
  TORCHWICK_PYTHON_CLASS(Name, Base, shown, fits, \
                         ::torchwick::lean::checked_as(other, check_, #Name))
#define TORCHWICK_CONVERTS(Name, Base, shown, fits, convert) \
  TORCHWICK_PYTHON_CLASS(                                    \
      Name, Base, shown, fits,                               \
      check_(other) ? ::pybind11::object(other) : ::torchwick::lean::taken(convert(other.ptr())))
#define TORCHWICK_MADE(Base, call) Base(::torchwick::lean::unless_null(call), stolen_t())

#define TORCHWICK_INDEXED(Kind, measure)                                              \
  size_t size() const {                                                               \
    return static_cast<size_t>(torchwick::lean::unless_failed(measure(m_ptr)));       \
  }                                                                                   \
  bool empty() const { return size() == 0; }                                          \
  torchwick::lean::Accessor<Kind> operator[](size_t at) const { return {*this, at}; } \
  template <class T, std::enable_if_t<torchwick::lean::is_python_object<T>, int> = 0> \
  detail::item_accessor operator[](T&& key) const {                                   \
    return object::operator[](key);                                                   \
  }                                                                                   \
  torchwick::lean::PlaceIterator<Kind> begin() const { return {*this, 0}; }           \
  torchwick::lean::PlaceIterator<Kind> end() const { return {*this, size()}; }

namespace pybind11 {

// It reads an item only when that is looked at.
class iterator : public object {
  TORCHWICK_CHECKS(iterator, object, "collections.abc.Iterator", PyIter_Check)
  using value_type = handle;
  using reference = const handle;
  using pointer = const handle*;
  using difference_type = ssize_t;
  using iterator_category = std::input_iterator_tag;

  iterator() = default;
  static iterator sentinel() { return {}; }
  pointer operator->() const { return m_ptr == nullptr || item_ ? &item_ : read_next(); }
  reference operator*() const { return *operator->(); }
  iterator& operator++() {
    operator->();
    read_next();
    return *this;
  }
  iterator operator++(int) {
    operator->();
    iterator before = *this;
    read_next();
    return before;
  }
  bool operator==(const iterator& other) const { return (**this).ptr() == (*other).ptr(); }
  bool operator!=(const iterator& other) const { return !(*this == other); }

 private:
  pointer read_next() const {
    item_ = reinterpret_steal<object>(PyIter_Next(m_ptr));
    if (!item_ && PyErr_Occurred() != nullptr) {
      throw error_already_set();
    }
    return &item_;
  }
  mutable object item_;
};

class iterable : public object {
  TORCHWICK_CHECKS(iterable, object, "collections.abc.Iterable", torchwick::lean::is_iterable)
  iterable() = default;
};

class type : public object {
  TORCHWICK_CHECKS(type, object, "type", PyType_Check)
  static handle handle_of(handle source) { return source.get_type(); }
  static type of(handle source) { return {source.get_type(), borrowed_t()}; }
  template <class T>
  static handle handle_of();
  template <class T>
  static type of() {
    return {handle_of<T>(), borrowed_t()};
  }
};

class none : public object {
  TORCHWICK_CHECKS(none, object, "None", Py_IsNone)
  none() : object(Py_None, borrowed_t()) {}
};

class ellipsis : public object {
  TORCHWICK_CHECKS(ellipsis, object, "ellipsis", Py_Ellipsis ==)
  ellipsis() : object(Py_Ellipsis, borrowed_t()) {}
};

class bool_ : public object {
  TORCHWICK_CONVERTS(bool_, object, "bool", PyBool_Check, torchwick::lean::bool_of)
  bool_(bool flag = false) : object(flag ? Py_True : Py_False, borrowed_t()) {}
  operator bool() const { return m_ptr == Py_True; }
};

class int_ : public object {
  TORCHWICK_CONVERTS(int_, object, "int", PyLong_Check, PyNumber_Long)
  int_() : int_(0) {}
  template <class T, torchwick::lean::IfIntegral<T> = 0>
  int_(T number)
      : TORCHWICK_MADE(object, std::is_signed_v<T>
                                   ? PyLong_FromLongLong(static_cast<long long>(number))
                                   : PyLong_FromUnsignedLongLong(static_cast<uint64_t>(number))) {}
  template <class T, torchwick::lean::IfIntegral<T> = 0>
  operator T() const {
    if constexpr (sizeof(T) <= sizeof(long)) {
      return std::is_signed_v<T> ? static_cast<T>(PyLong_AsLong(m_ptr))
                                 : static_cast<T>(PyLong_AsUnsignedLong(m_ptr));
    } else {
      return std::is_signed_v<T> ? static_cast<T>(PyLong_AsLongLong(m_ptr))
                                 : static_cast<T>(PyLong_AsUnsignedLongLong(m_ptr));
    }
  }
};

class float_ : public object {
  TORCHWICK_CONVERTS(float_, object, "float", PyFloat_Check, PyNumber_Float)
  float_(double number = 0) : TORCHWICK_MADE(object, PyFloat_FromDouble(number)) {}
  float_(float number) : float_(static_cast<double>(number)) {}
  operator double() const { return PyFloat_AsDouble(m_ptr); }
  operator float() const { return static_cast<float>(PyFloat_AsDouble(m_ptr)); }
};

// Only a std::string_view itself, lest a py::bytes be taken for one.
#define TORCHWICK_FROM_TEXT(Name, make)                                                    \
  template <class Size, torchwick::lean::IfIntegral<Size> = 0>                             \
  Name(const char* data, const Size& size)                                                 \
      : TORCHWICK_MADE(object, make(data, static_cast<ssize_t>(size))) {}                  \
  Name(const char* text = "") : Name(std::string_view(text)) {}                            \
  Name(const std::string& text) : Name(text.data(), text.size()) {}                        \
  template <class View, std::enable_if_t<std::is_same_v<View, std::string_view>, int> = 0> \
  Name(View text) : Name(text.data(), text.size()) {}

class str;

class bytes : public object {
  TORCHWICK_CHECKS(bytes, object, "bytes", PyBytes_Check)
  TORCHWICK_FROM_TEXT(bytes, PyBytes_FromStringAndSize)
  explicit bytes(const pybind11::str& text);
  operator std::string_view() const { return torchwick::lean::view_of_bytes(m_ptr); }
  operator std::string() const { return std::string(torchwick::lean::view_of_bytes(m_ptr)); }
};

class str : public object {
  TORCHWICK_CONVERTS(str, object, "str", PyUnicode_Check, PyObject_Str)
  TORCHWICK_FROM_TEXT(str, PyUnicode_FromStringAndSize)
  explicit str(const bytes& encoded) : str(torchwick::lean::view_of_bytes(encoded.ptr())) {}
  template <class T,
            std::enable_if_t<std::is_same_v<T, handle> || std::is_same_v<T, PyObject*>, int> = 0>
  explicit str(T other) : TORCHWICK_MADE(object, PyObject_Str(handle(other).ptr())) {}
  operator std::string() const { return bytes(*this); }
  template <class... Arguments>
  str format(Arguments&&... arguments) const {
    return attr("format")(static_cast<Arguments&&>(arguments)...);
  }
};
#undef TORCHWICK_FROM_TEXT

inline bytes::bytes(const pybind11::str& text)
    : TORCHWICK_MADE(object, PyUnicode_AsUTF8String(text.ptr())) {}

inline namespace literals {
inline str operator""_s(const char* text, size_t size) { return {text, size}; }
}  // namespace literals

class bytearray : public object {
  TORCHWICK_CONVERTS(bytearray, object, "bytearray", PyByteArray_Check, PyByteArray_FromObject)
  template <class Size, torchwick::lean::IfIntegral<Size> = 0>
  bytearray(const char* data, const Size& size)
      : TORCHWICK_MADE(object, PyByteArray_FromStringAndSize(data, static_cast<ssize_t>(size))) {}
  bytearray() : bytearray("", 0) {}
  explicit bytearray(const std::string& text) : bytearray(text.data(), text.size()) {}
  size_t size() const { return static_cast<size_t>(PyByteArray_Size(m_ptr)); }
  explicit operator std::string() const { return {PyByteArray_AsString(m_ptr), size()}; }
};

class sequence : public object {
  TORCHWICK_CHECKS(sequence, object, "collections.abc.Sequence", PySequence_Check)
  TORCHWICK_INDEXED(torchwick::lean::Place::kInSequence, PySequence_Size)
  sequence() = default;
};

class tuple : public object {
  TORCHWICK_CONVERTS(tuple, object, "tuple", PyTuple_Check, PySequence_Tuple)
  TORCHWICK_INDEXED(torchwick::lean::Place::kInTuple, PyTuple_Size)
  template <class Size = ssize_t, torchwick::lean::IfIntegral<Size> = 0>
  explicit tuple(Size size = 0) : TORCHWICK_MADE(object, PyTuple_New(static_cast<ssize_t>(size))) {}
};

class list : public object {
  TORCHWICK_CONVERTS(list, object, "list", PyList_Check, PySequence_List)
  TORCHWICK_INDEXED(torchwick::lean::Place::kInList, PyList_Size)
  template <class Size = ssize_t, torchwick::lean::IfIntegral<Size> = 0>
  explicit list(Size size = 0) : TORCHWICK_MADE(object, PyList_New(static_cast<ssize_t>(size))) {}

  template <class T>
  void append(T&& item) {
    torchwick::lean::unless_failed(
        PyList_Append(m_ptr, torchwick::lean::as_object(static_cast<T&&>(item)).ptr()));
  }
  template <class Index, class T, torchwick::lean::IfIntegral<Index> = 0>
  void insert(const Index& at, T&& item) {
    torchwick::lean::unless_failed(PyList_Insert(
        m_ptr, static_cast<ssize_t>(at), torchwick::lean::as_object(static_cast<T&&>(item)).ptr()));
  }
  void clear() { PyList_SetSlice(m_ptr, 0, PyList_Size(m_ptr), nullptr); }
};
#undef TORCHWICK_INDEXED

#define TORCHWICK_KEYED(measure, has)                                      \
  size_t size() const { return static_cast<size_t>(measure(m_ptr)); }      \
  bool empty() const { return size() == 0; }                               \
  template <class T>                                                       \
  bool contains(T&& key) const {                                           \
    const object made = torchwick::lean::as_object(static_cast<T&&>(key)); \
    return torchwick::lean::unless_failed(has(m_ptr, made.ptr())) == 1;    \
  }

class dict : public object {
  TORCHWICK_CONVERTS(dict, object, "dict", PyDict_Check, torchwick::lean::dict_of)
  TORCHWICK_KEYED(PyDict_Size, PyDict_Contains)
  dict() : TORCHWICK_MADE(object, PyDict_New()) {}
  template <class... Keywords,
            class = std::enable_if_t<(torchwick::lean::is_keyword<std::decay_t<Keywords>> && ...)>>
  explicit dict(Keywords&&... keywords) : object(torchwick::lean::keywords_of(keywords...)) {}

  torchwick::lean::DictIterator begin() const { return torchwick::lean::DictIterator(*this); }
  torchwick::lean::DictIterator end() const { return {}; }
  void clear() { PyDict_Clear(m_ptr); }
};

class anyset : public object {
  TORCHWICK_CHECKS(anyset, object, "set | frozenset", PyAnySet_Check)
  TORCHWICK_KEYED(PySet_Size, PySet_Contains)
};
#undef TORCHWICK_KEYED

class set : public anyset {
  TORCHWICK_CONVERTS(set, anyset, "set", PySet_Check, PySet_New)
  set() : TORCHWICK_MADE(anyset, PySet_New(nullptr)) {}
  template <class T>
  bool add(T&& item) {
    return PySet_Add(m_ptr, torchwick::lean::as_object(static_cast<T&&>(item)).ptr()) == 0;
  }
  void clear() { PySet_Clear(m_ptr); }
};

class frozenset : public anyset {
  TORCHWICK_CONVERTS(frozenset, anyset, "frozenset", PyFrozenSet_Check, PyFrozenSet_New)
};

class args : public tuple {
  TORCHWICK_CHECKS(args, tuple, "tuple", PyTuple_Check)
  args() = default;
};

class kwargs : public dict {
  TORCHWICK_CHECKS(kwargs, dict, "dict[str, typing.Any]", PyDict_Check)
  kwargs() = default;
};

class function : public object {
  TORCHWICK_CHECKS(function, object, "collections.abc.Callable", PyCallable_Check)
  function() = default;
};

class slice : public object {
  using Bound = std::optional<ssize_t>;
  TORCHWICK_CHECKS(slice, object, "slice", PySlice_Check)
  slice(handle start, handle stop, handle step)
      : TORCHWICK_MADE(object, PySlice_New(start.ptr(), stop.ptr(), step.ptr())) {}
  slice(Bound start, Bound stop, Bound step) : slice(bound(start), bound(stop), bound(step)) {}
  slice() : slice(none(), none(), none()) {}

  bool compute(ssize_t length, ssize_t* start, ssize_t* stop, ssize_t* step, ssize_t* count) const {
    const bool is_valid = PySlice_Unpack(m_ptr, start, stop, step) == 0;
    *count = is_valid ? PySlice_AdjustIndices(length, start, stop, *step) : 0;
    return is_valid;
  }
  bool compute(size_t length, size_t* start, size_t* stop, size_t* step, size_t* count) const {
    const auto as_signed = [](size_t* place) { return reinterpret_cast<ssize_t*>(place); };
    return compute(static_cast<ssize_t>(length), as_signed(start), as_signed(stop), as_signed(step),
                   as_signed(count));
  }

 private:
  static object bound(Bound given) { return given ? object(int_(*given)) : object(none()); }
};

class capsule : public object {
  TORCHWICK_CHECKS(capsule, object, "types.CapsuleType", PyCapsule_CheckExact)
  capsule() = default;
  explicit capsule(const void* pointer, const char* name = nullptr,
                   PyCapsule_Destructor destructor = nullptr)
      : TORCHWICK_MADE(object, PyCapsule_New(const_cast<void*>(pointer), name, destructor)) {}
  capsule(const void* pointer, const char* name, void (*destructor)(void*))
      : capsule(pointer, name, run_destructor) {
    PyCapsule_SetContext(m_ptr, reinterpret_cast<void*>(destructor));
  }
  capsule(const void* pointer, void (*destructor)(void*)) : capsule(pointer, nullptr, destructor) {}

  const char* name() const { return PyCapsule_GetName(m_ptr); }
  void set_name(const char* name) { PyCapsule_SetName(m_ptr, name); }
  template <class T = void>
  T* get_pointer() const {
    void* pointer = PyCapsule_GetPointer(m_ptr, name());
    return pointer != nullptr ? static_cast<T*>(pointer) : throw error_already_set();
  }
  template <class T>
  operator T*() const {
    return get_pointer<T>();
  }

 private:
  static void run_destructor(PyObject* self) {
    const error_scope aside;
    if (void* destructor = PyCapsule_GetContext(self)) {
      reinterpret_cast<void (*)(void*)>(destructor)(
          PyCapsule_GetPointer(self, PyCapsule_GetName(self)));
    }
  }
};

inline str repr(handle source) { return torchwick::lean::taken(PyObject_Repr(source.ptr())); }
inline iterator iter(handle source) { return source.begin(); }
inline bool isinstance(handle source, handle kind) {
  return torchwick::lean::unless_failed(PyObject_IsInstance(source.ptr(), kind.ptr())) == 1;
}

}  // namespace pybind11
