// Accessors index a tensor's memory as x[i][j]. A TensorAccessor borrows the sizes and strides; a
// packed one holds them, so it can be a kernel argument. Its layout (pointer, sizes, strides) is
// torch's, which keeps device code the same.
#pragma once

#include <torchwick_lean/array_ref.h>

namespace at {
inline namespace torchwick_v1 {

template <class T>
struct DefaultPtrTraits {
  using PtrType = T*;
};

#if defined(__CUDACC__) || defined(__HIPCC__)
template <class T>
struct RestrictPtrTraits {
  using PtrType = T* __restrict__;
};
#endif

template <class T, size_t Rank, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
class TensorAccessor;

}  // namespace torchwick_v1
}  // namespace at

namespace torchwick::lean {

// What both kinds of accessor share. `Extents` is a pointer or an array.
template <class T, size_t Rank, template <class> class Traits, class Index, class Extents>
class Strided {
  using Row = at::TensorAccessor<T, Rank - 1, Traits, Index>;

 public:
  using PtrType = typename Traits<T>::PtrType;

  C10_HOST_DEVICE Index size(Index dimension) const { return sizes_[dimension]; }
  C10_HOST_DEVICE Index stride(Index dimension) const { return strides_[dimension]; }
  C10_HOST_DEVICE PtrType data() const { return data_; }

  C10_HOST_DEVICE std::conditional_t<Rank == 1, T&, Row> operator[](Index position) {
    if constexpr (Rank == 1) {
      return data_[strides_[0] * position];
    } else {
      return Row(data_ + strides_[0] * position, sizes_ + 1, strides_ + 1);
    }
  }
  C10_HOST_DEVICE std::conditional_t<Rank == 1, const T&, const Row> operator[](
      Index position) const {
    return (*const_cast<Strided*>(this))[position];
  }

 protected:
  C10_HOST_DEVICE explicit Strided(PtrType data) : data_(data) {}

  PtrType data_;
  Extents sizes_;
  Extents strides_;
};

}  // namespace torchwick::lean

namespace at {
inline namespace torchwick_v1 {

template <class T, size_t Rank, template <class> class Traits, class Index>
class TensorAccessor : public torchwick::lean::Strided<T, Rank, Traits, Index, const Index*> {
 public:
  C10_HOST_DEVICE TensorAccessor(typename Traits<T>::PtrType data, const Index* sizes,
                                 const Index* strides)
      : TensorAccessor::Strided(data) {
    this->sizes_ = sizes;
    this->strides_ = strides;
  }
  IntArrayRef sizes() const { return IntArrayRef(this->sizes_, Rank); }
  IntArrayRef strides() const { return IntArrayRef(this->strides_, Rank); }
};

template <class T, size_t Rank, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
class GenericPackedTensorAccessor
    : public torchwick::lean::Strided<T, Rank, Traits, Index, Index[Rank]> {
 public:
  template <class Source>
  GenericPackedTensorAccessor(typename Traits<T>::PtrType data, const Source* sizes,
                              const Source* strides)
      : GenericPackedTensorAccessor::Strided(data) {
    for (size_t i = 0; i < Rank; ++i) {
      this->sizes_[i] = static_cast<Index>(sizes[i]);
      this->strides_[i] = static_cast<Index>(strides[i]);
    }
  }
};

template <class T, size_t Rank, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, Rank, Traits, Index>;
template <class T, size_t Rank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, Rank, Traits, int32_t>;
template <class T, size_t Rank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, Rank, Traits, int64_t>;

}  // namespace torchwick_v1
}  // namespace at
