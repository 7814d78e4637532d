// MaybeOwned, which borrows a value or holds its own.
#pragma once

#include <torchwick_lean/tensor_operators.h>

namespace c10 {
inline namespace torchwick_v1 {

// It always holds a copy, as torch's too goes on meaning the same tensor when its lender changes.
template <class T>
class MaybeOwned {
 public:
  explicit MaybeOwned() = default;
  static MaybeOwned borrowed(const T& value) { return MaybeOwned(value, true); }
  static MaybeOwned owned(T&& value) { return MaybeOwned(std::move(value), false); }
  template <class... Parts>
  static MaybeOwned owned(std::in_place_t, Parts&&... parts) {
    return owned(T(std::forward<Parts>(parts)...));
  }

  bool unsafeIsBorrowed() const { return is_borrowed_; }
  const T* operator->() const { return &value_; }
  const T& operator*() const& { return value_; }
  T operator*() && { return value_; }

 private:
  MaybeOwned(T value, bool is_borrowed) : value_(std::move(value)), is_borrowed_(is_borrowed) {}

  T value_;
  bool is_borrowed_ = true;
};

}  // namespace torchwick_v1
}  // namespace c10

namespace at {
inline namespace torchwick_v1 {

inline MaybeOwned<Tensor> Tensor::expect_contiguous(MemoryFormat format) const& {
  return is_contiguous(format) ? MaybeOwned<Tensor>::borrowed(*this)
                               : MaybeOwned<Tensor>::owned(contiguous(format));
}

inline MaybeOwned<Tensor> borrow_from_optional_tensor(const std::optional<Tensor>& tensor) {
  return tensor ? MaybeOwned<Tensor>::borrowed(*tensor) : MaybeOwned<Tensor>::owned(Tensor());
}

}  // namespace torchwick_v1
}  // namespace at
