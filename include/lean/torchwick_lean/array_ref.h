// ArrayRef, a borrowed run of values, and its optional form.
#pragma once

#include <torchwick_lean/error.h>

namespace c10 {
inline namespace torchwick_v1 {

template <class T>
class ArrayRef {
 public:
  using value_type = T;
  using size_type = size_t;
  using iterator = const T*;
  using const_iterator = const T*;

  constexpr ArrayRef() = default;
  constexpr ArrayRef(const T& only) : first_(&only), count_(1) {}
  constexpr ArrayRef(const T* first, size_t count) : first_(first), count_(count) {}
  constexpr ArrayRef(const T* first, const T* last) : first_(first), count_(last - first) {}
  constexpr ArrayRef(const std::initializer_list<T>& items)
      : first_(items.size() != 0 ? items.begin() : nullptr), count_(items.size()) {}
  template <size_t Count>
  constexpr ArrayRef(const T (&items)[Count]) : first_(items), count_(Count) {}
  template <class Items, class = std::enable_if_t<std::is_same_v<
                             decltype(std::declval<const Items&>().data()), const T*>>>
  constexpr ArrayRef(const Items& items) : first_(items.data()), count_(items.size()) {}

  // These would borrow from a temporary.
  template <class U>
  std::enable_if_t<std::is_same_v<U, T>, ArrayRef>& operator=(U&&) = delete;
  template <class U>
  std::enable_if_t<std::is_same_v<U, T>, ArrayRef>& operator=(std::initializer_list<U>) = delete;

  constexpr const T* data() const { return first_; }
  constexpr size_t size() const { return count_; }
  constexpr bool empty() const { return count_ == 0; }
  constexpr const T* begin() const { return first_; }
  constexpr const T* end() const { return first_ + count_; }
  constexpr const T* cbegin() const { return begin(); }
  constexpr const T* cend() const { return end(); }
#ifdef TORCHWICK_USES_REVERSE
  constexpr auto rbegin() const { return std::reverse_iterator<const T*>(end()); }
  constexpr auto rend() const { return std::reverse_iterator<const T*>(begin()); }
#endif
  constexpr const T& operator[](size_t position) const { return first_[position]; }

  const T& at(size_t position) const {
    TORCH_CHECK(position < count_, "ArrayRef: invalid index Index = ", position,
                "; Length = ", count_);
    return first_[position];
  }
  const T& front() const {
    TORCH_CHECK(!empty(), "ArrayRef: attempted to access front() of empty list");
    return first_[0];
  }
  const T& back() const {
    TORCH_CHECK(!empty(), "ArrayRef: attempted to access back() of empty list");
    return first_[count_ - 1];
  }
  ArrayRef slice(size_t start, size_t count) const {
    TORCH_CHECK(start + count <= count_, "ArrayRef: invalid slice, N = ", start, "; M = ", count,
                "; size = ", count_);
    return ArrayRef(first_ + start, count);
  }
  ArrayRef slice(size_t start) const {
    TORCH_CHECK(start <= count_, "ArrayRef: invalid slice, N = ", start, "; size = ", count_);
    return ArrayRef(first_ + start, count_ - start);
  }

  constexpr bool equals(ArrayRef other) const {
    bool same = count_ == other.count_;
    for (size_t i = 0; same && i < count_; ++i) {
      same = first_[i] == other.first_[i];
    }
    return same;
  }
  friend bool operator==(ArrayRef a, ArrayRef b) { return a.equals(b); }
  friend bool operator!=(ArrayRef a, ArrayRef b) { return !a.equals(b); }

#ifdef TORCHWICK_USES_VECTOR
  std::vector<T> vec() const { return std::vector<T>(begin(), end()); }
#endif

 private:
  const T* first_ = nullptr;
  size_t count_ = 0;
};

using IntArrayRef = ArrayRef<int64_t>;
using IntList = IntArrayRef;

// Templates, so that nothing is converted to an IntArrayRef just to be printed.
template <class T, class = std::enable_if_t<std::is_same_v<T, int64_t>>>
tw_value torchwick_printed(ArrayRef<T> list) {
  return torchwick::lean::make_span(TW_INTS, list.data(), static_cast<int64_t>(list.size()));
}
#ifdef TORCHWICK_USES_STREAMS
template <class T>
std::ostream& operator<<(std::ostream& stream, ArrayRef<T> list) {
  stream << '[';
  for (const T& item : list) {
    stream << (&item == list.begin() ? "" : ", ") << item;
  }
  return stream << ']';
}
#endif

class OptionalIntArrayRef {
 public:
  OptionalIntArrayRef() = default;
  OptionalIntArrayRef(std::nullopt_t) {}
  // A template, so that builds which never pass one do not instantiate std::optional.
  template <class List, class = std::enable_if_t<std::is_same_v<List, IntArrayRef>>>
  OptionalIntArrayRef(const std::optional<List>& list)
      : list_(list.value_or(List())), present_(list.has_value()) {}
  OptionalIntArrayRef(const int64_t& only) : list_(only), present_(true) {}
  OptionalIntArrayRef(const std::initializer_list<int64_t>& items) : list_(items), present_(true) {}
  template <class Items,
            class = std::enable_if_t<std::is_convertible_v<const Items&, IntArrayRef> &&
                                     !std::is_convertible_v<const Items&, int64_t>>>
  OptionalIntArrayRef(const Items& items) : list_(items), present_(true) {}

  bool has_value() const { return present_; }
  explicit operator bool() const { return present_; }
  const IntArrayRef& operator*() const { return list_; }
  const IntArrayRef* operator->() const { return &list_; }
  const IntArrayRef& value() const {
    if (!present_) {
      throw std::bad_optional_access();
    }
    return list_;
  }

 private:
  IntArrayRef list_;
  bool present_ = false;
};

}  // namespace torchwick_v1
}  // namespace c10
