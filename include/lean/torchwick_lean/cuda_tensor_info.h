// TensorInfo, a tensor's address, sizes and strides as a kernel's argument. It has torch's layout.
#pragma once

#include <torchwick_lean/aten.h>

#define MAX_TENSORINFO_DIMS 25

namespace at::cuda::detail {
inline namespace torchwick_v1 {

template <class T, class Index>
struct TensorInfo {
  TensorInfo() : data(nullptr), dims(0) {}
  template <class Extent>
  TensorInfo(T* first, int rank, const Extent* given_sizes, const Extent* given_strides)
      : data(first), dims(rank) {
    TORCH_CHECK(rank < MAX_TENSORINFO_DIMS, "CUDA Tensors cannot have more than 25 dimensions");
    for (int i = 0; i < rank; ++i) {
      sizes[i] = static_cast<Index>(given_sizes[i]);
      strides[i] = static_cast<Index>(given_strides[i]);
    }
  }

  C10_HOST_DEVICE bool isContiguous() const { return dims == 1 && strides[0] == 1; }

  void reduceDim(int dimension) {
    TORCH_CHECK(dimension >= 0 && dimension < dims, "expected dim between 0 and dims - 1");
    sizes[dimension] = 1;
  }

  // Drops dimensions of size one, and joins neighbours that follow on in memory. The dimension
  // `kept` takes no part, and the result is its new place.
  int collapseDims(int kept = -1) {
    TORCH_CHECK(kept >= -1 && kept < dims, "expected excluded dim between -1 and dims - 1");
    int count = 0;
    int place = -1;
    for (int i = 0; i < dims; ++i) {
      if (i != kept && sizes[i] == 1) {
        continue;
      }
      const bool joins =
          i != kept && count - 1 > place && strides[count - 1] == sizes[i] * strides[i];
      const Index size = joins ? sizes[--count] * sizes[i] : sizes[i];
      place = i == kept ? count : place;
      sizes[count] = size;
      strides[count++] = strides[i];
    }
    dims = count;
    if (count == 0 || (count == 1 && sizes[0] == 1)) {
      dims = 1;
      sizes[0] = strides[0] = 1;
      return 0;
    }
    return place;
  }

  T* data;
  Index sizes[MAX_TENSORINFO_DIMS];
  Index strides[MAX_TENSORINFO_DIMS];
  int dims;
};

// Where the element with a given number is. A `Rank` of -1 means that of the TensorInfo.
template <class T, class Index, int Rank>
struct IndexToOffset {
  static C10_HOST_DEVICE Index get(Index number, const TensorInfo<T, Index>& info) {
    Index inner = 0;
    for (int i = (Rank == -1 ? info.dims : Rank) - 1; i > 0; --i) {
      inner += number % info.sizes[i] * info.strides[i];
      number /= info.sizes[i];
    }
    return inner + (number * info.strides[0]);
  }
};

template <class T, class Index>
TensorInfo<T, Index> getTensorInfo(const Tensor& tensor) {
  T* first = nullptr;
  if constexpr (std::is_const_v<T>) {
    first = tensor.const_data_ptr<T>();
  } else {
    first = tensor.data_ptr<T>();
  }
  return {first, static_cast<int>(tensor.dim()), tensor.sizes().data(), tensor.strides().data()};
}

}  // namespace torchwick_v1
}  // namespace at::cuda::detail
