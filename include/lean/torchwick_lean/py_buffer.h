// Python's buffer protocol: py::buffer, py::buffer_info and py::memoryview.
#pragma once

#include <torchwick_lean/py_cast.h>

#include <vector>

namespace torchwick::lean {

// A shape or strides, from any list of integers.
struct Extents {
  Extents() = default;
  template <class T, IfIntegral<T> = 0>
  Extents(std::initializer_list<T> list) : items(list.begin(), list.end()) {}
  template <class List,
            IfIntegral<std::decay_t<decltype(*std::begin(std::declval<const List&>()))>> = 0>
  Extents(const List& list) : items(std::begin(list), std::end(list)) {}
  template <class Iterator, class = decltype(*std::declval<Iterator>())>
  Extents(Iterator first, Iterator last) : items(first, last) {}

  std::vector<Py_ssize_t> items;
};

inline Extents dense_strides(const Extents& shape, Py_ssize_t step, bool first_is_fastest = false) {
  Extents strides = shape;
  const size_t rank = shape.items.size();
  for (size_t i = 0; i < rank; ++i) {
    step *= std::exchange(strides.items[first_is_fastest ? i : rank - 1 - i], step);
  }
  return strides;
}

// Its place among bool, the integers by width and sign, and the floating-point types.
template <class T>
constexpr size_t kind_of_number() {
  static_assert(std::is_arithmetic_v<T>, "a buffer of this type needs torch's own headers");
  constexpr size_t width = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
  if constexpr (std::is_integral_v<T>) {
    return std::is_same_v<T, bool> ? 0 : 1 + (2 * width) + (std::is_signed_v<T> ? 0 : 1);
  }
  return std::is_same_v<T, float> ? 9 : std::is_same_v<T, double> ? 10 : 11;
}

}  // namespace torchwick::lean

namespace pybind11 {

template <class T>
struct format_descriptor {
  static constexpr char c = "?bBhHiIqQfdg"[torchwick::lean::kind_of_number<std::remove_cv_t<T>>()];
  static constexpr char value[2] = {c, '\0'};
  static std::string format() { return {c}; }
};

struct buffer_info {
  buffer_info() = default;
  buffer_info(void* data, ssize_t item_size, std::string item_format, ssize_t rank,
              torchwick::lean::Extents sizes, torchwick::lean::Extents steps, bool is_fixed = false)
      : ptr(data),
        itemsize(item_size),
        size(1),
        format(std::move(item_format)),
        ndim(rank),
        shape(std::move(sizes.items)),
        strides(std::move(steps.items)),
        readonly(is_fixed) {
    if (shape.size() != static_cast<size_t>(rank) || strides.size() != shape.size()) {
      pybind11_fail("buffer_info: ndim doesn't match shape and/or strides length");
    }
    for (const ssize_t extent : shape) {
      size *= extent;
    }
  }
  buffer_info(void* data, ssize_t item_size, const std::string& item_format, ssize_t count,
              bool is_fixed = false)
      : buffer_info(data, item_size, item_format, 1, {count}, {item_size}, is_fixed) {}
  template <class T>
  buffer_info(T* data, const torchwick::lean::Extents& sizes, const torchwick::lean::Extents& steps,
              bool is_fixed = false)
      : buffer_info(data, sizeof(T), format_descriptor<T>::format(),
                    static_cast<ssize_t>(sizes.items.size()), sizes, steps, is_fixed) {}

  buffer_info(buffer_info&&) noexcept = default;
  buffer_info& operator=(buffer_info&&) noexcept = default;
  ~buffer_info() = default;

  // `long` and `long long` have letters of their own, even where they are as wide.
  template <class T>
  bool item_type_is_equivalent_to() const {
    constexpr bool is_wide_integer = std::is_integral_v<T> && sizeof(T) == sizeof(long);
    const std::string_view others = !is_wide_integer ? "" : std::is_signed_v<T> ? "ln" : "LN";
    return itemsize == sizeof(T) && format.size() == 1 &&
           (format[0] == format_descriptor<T>::c || others.find(format[0]) != std::string::npos);
  }

  void* ptr = nullptr;
  ssize_t itemsize = 0;
  ssize_t size = 0;
  std::string format;
  ssize_t ndim = 0;
  std::vector<ssize_t> shape;
  std::vector<ssize_t> strides;
  bool readonly = false;

 private:
  friend class buffer;

  class View {
   public:
    explicit View(Py_buffer* view) : view_(view) {}
    View(View&& other) noexcept { std::swap(view_, other.view_); }
    View& operator=(View&& other) noexcept { return std::swap(view_, other.view_), *this; }
    ~View() {
      if (view_ != nullptr) {
        PyBuffer_Release(view_);
        delete view_;
      }
    }

   private:
    Py_buffer* view_ = nullptr;
  };
  View view_ = View(nullptr);
};

class buffer : public object {
  TORCHWICK_CHECKS(buffer, object, "collections.abc.Buffer", PyObject_CheckBuffer)
  buffer() = default;

  buffer_info request(bool writable = false) const {
    // Releasing a view that has no object does nothing.
    auto* view = new Py_buffer();
    buffer_info::View owner(view);
    torchwick::lean::unless_failed(PyObject_GetBuffer(
        m_ptr, view, PyBUF_STRIDES | PyBUF_FORMAT | (writable ? PyBUF_WRITABLE : 0)));
    const torchwick::lean::Extents shape(view->shape, view->shape + view->ndim);
    buffer_info info(view->buf, view->itemsize, view->format, view->ndim, shape,
                     view->strides != nullptr
                         ? torchwick::lean::Extents(view->strides, view->strides + view->ndim)
                         : torchwick::lean::dense_strides(shape, view->itemsize),
                     view->readonly != 0);
    info.view_ = std::move(owner);
    return info;
  }
};

class memoryview : public object {
  TORCHWICK_CONVERTS(memoryview, object, "memoryview", PyMemoryView_Check, PyMemoryView_FromObject)
  static memoryview from_memory(void* data, ssize_t size, bool readonly = false) {
    return torchwick::lean::taken(PyMemoryView_FromMemory(static_cast<char*>(data), size,
                                                          readonly ? PyBUF_READ : PyBUF_WRITE));
  }
  static memoryview from_memory(const void* data, ssize_t size) {
    return from_memory(const_cast<void*>(data), size, true);
  }
};

}  // namespace pybind11
