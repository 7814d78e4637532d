// Small helpers for integers and for checking arguments.
#pragma once

#include <torchwick_lean/call.h>

namespace c10 {
inline namespace torchwick_v1 {

template <class Integer>
struct integer_range {
  struct iterator {
    constexpr Integer operator*() const { return value; }
    constexpr iterator& operator++() {
      ++value;
      return *this;
    }
    constexpr bool operator==(const iterator& other) const { return value == other.value; }
    constexpr bool operator!=(const iterator& other) const { return value != other.value; }
    Integer value;
  };
  constexpr iterator begin() const { return {first}; }
  constexpr iterator end() const { return {last < first ? first : last}; }

  Integer first;
  Integer last;
};

template <class First, class Integer,
          class = std::enable_if_t<std::is_integral_v<First> && std::is_integral_v<Integer>>>
constexpr integer_range<Integer> irange(First first, Integer last) {
  return {static_cast<Integer>(first), last};
}
template <class Integer>
constexpr auto irange(Integer count) -> decltype(irange(0, count)) {
  return irange(0, count);
}

inline int64_t maybe_wrap_dim(int64_t dimension, int64_t rank, bool wrap_scalar = true) {
  if (dimension < -rank || dimension >= rank) {
    TORCH_CHECK_INDEX(rank >= 0, "Rank cannot be negative but got ", rank);
    TORCH_CHECK_INDEX(rank > 0 || wrap_scalar, "Dimension specified as ", dimension,
                      " but tensor has no dimensions");
    rank = rank == 0 ? 1 : rank;
    TORCH_CHECK_INDEX(dimension >= -rank && dimension < rank,
                      "Dimension out of range (expected to be in range of [", -rank, ", ", rank - 1,
                      "], but got ", dimension, ")");
  }
  return dimension < 0 ? dimension + rank : dimension;
}

}  // namespace torchwick_v1
}  // namespace c10

namespace at {
inline namespace torchwick_v1 {

using CheckedFrom = const char*;

struct TensorArg {
  TensorArg(const Tensor& tensor, const char* name, int pos)
      : tensor(tensor), name(name), pos(pos) {}
  TensorArg(Tensor&&, const char*, int) = delete;
  const Tensor* operator->() const { return &tensor; }
  const Tensor& operator*() const { return tensor; }

  const Tensor& tensor;
  const char* name;
  int pos;
};

#define TORCHWICK_CHECK_ALL(what)                                                        \
  inline void checkAll##what(CheckedFrom caller, ArrayRef<TensorArg> tensors) {          \
    auto* list = static_cast<tw_tensor_argument*>(                                       \
        __builtin_alloca((tensors.size() + 1) * sizeof(tw_tensor_argument)));            \
    for (size_t i = 0; i < tensors.size(); ++i) {                                        \
      list[i] = {tensors[i]->torchwick_handle(), tensors[i].name, tensors[i].pos};       \
    }                                                                                    \
    torchwick::lean::check(                                                              \
        torchwick::lean::runtime()->check_tensors(#what, caller, list, tensors.size())); \
  }
TORCHWICK_CHECK_ALL(Defined)
TORCHWICK_CHECK_ALL(Contiguous)
TORCHWICK_CHECK_ALL(SameGPU)
TORCHWICK_CHECK_ALL(SameType)
TORCHWICK_CHECK_ALL(SameSize)
TORCHWICK_CHECK_ALL(SameNumel)

}  // namespace torchwick_v1
}  // namespace at
