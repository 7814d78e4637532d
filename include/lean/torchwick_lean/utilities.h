// Small helpers for integers.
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
