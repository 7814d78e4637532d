// Broadcasting shapes, and packing tensors into one.
#pragma once

#include <torchwick_lean/tensor_operators.h>

#include <vector>

namespace at {
inline namespace torchwick_v1 {

inline std::vector<int64_t> infer_size(IntArrayRef a, IntArrayRef b) {
  std::vector<int64_t> shape(a.size() > b.size() ? a.size() : b.size());
  for (size_t back = 1; back <= shape.size(); ++back) {
    const int64_t of_a = back <= a.size() ? a[a.size() - back] : 1;
    const int64_t of_b = back <= b.size() ? b[b.size() - back] : 1;
    TORCH_CHECK(of_a == of_b || of_a == 1 || of_b == 1, "The size of tensor a (", of_a,
                ") must match the size of tensor b (", of_b, ") at non-singleton dimension ",
                shape.size() - back);
    shape[shape.size() - back] = of_a == 1 ? of_b : of_a;
  }
  return shape;
}

inline bool is_expandable_to(IntArrayRef shape, IntArrayRef wanted) {
  bool fits = shape.size() <= wanted.size();
  for (size_t back = 1; fits && back <= shape.size(); ++back) {
    const int64_t size = shape[shape.size() - back];
    fits = size == 1 || size == wanted[wanted.size() - back];
  }
  return fits;
}

}  // namespace torchwick_v1
}  // namespace at

namespace torch::utils {
inline namespace torchwick_v1 {

inline Tensor flatten_dense_tensors(TensorList tensors) {
  TORCHWICK_RETURN_TENSOR("flatten_dense_tensors", argument(tensors));
}
inline std::vector<Tensor> unflatten_dense_tensors(const Tensor& flat, TensorList like) {
  TORCHWICK_CALL("unflatten_dense_tensors", "L", argument(flat), argument(like));
  return results.tensors(0);
}

}  // namespace torchwick_v1
}  // namespace torch::utils
