// The bodies of tensor_facts_members.h, and the functions that mirror those methods.
#pragma once

#include <torchwick_lean/dtype_facts.h>
#include <torchwick_lean/tensor_operators.h>

namespace at {
inline namespace torchwick_v1 {

inline bool Tensor::is_floating_point() const { return isFloatingType(scalar_type()); }
inline bool Tensor::is_complex() const { return isComplexType(scalar_type()); }
inline bool Tensor::is_signed() const { return isSignedType(scalar_type()); }
inline bool Tensor::is_quantized() const { return isQIntType(scalar_type()); }

inline size_t Tensor::nbytes() const {
  TORCH_CHECK(layout() != kSparse,
              "nbytes is not defined for sparse tensors.  If you want the size of the constituent "
              "tensors, add the nbytes of the indices and values.  If you want the size of the  "
              "equivalent dense tensor, multiply numel() by element_size()");
  return static_cast<size_t>(numel()) * itemsize();
}

inline Tensor Tensor::conj() const {
  if (!is_complex()) {
    return *this;
  }
  if (layout() != kStrided && layout() != kMkldnn && layout() != Layout::Jagged) {
    TORCHWICK_RETURN_TENSOR("conj_physical", argument(*this));
  }
  TORCHWICK_RETURN_TENSOR("_conj", argument(*this));
}

inline Tensor Tensor::meta() const {
  return torchwick::lean::convert(*this, options().device(kMeta));
}

inline const Tensor Tensor::grad() const {
  Tensor gradient = torchwick_act(TW_GRAD);
  if (!is_leaf() && !retains_grad() && !gradient.defined()) {
    TORCH_WARN(
        "The .grad attribute of a Tensor that is not a leaf Tensor is being accessed. Its .grad "
        "attribute won't be populated during autograd.backward(). If you indeed want the .grad "
        "field to be populated for a non-leaf Tensor, use .retain_grad() on the non-leaf Tensor. "
        "If you access the non-leaf Tensor by mistake, make sure you access the leaf Tensor "
        "instead. See github.com/pytorch/pytorch/pull/30531 for more information.")
  }
  return gradient;
}

inline void Tensor::backward(const Tensor& gradient, std::optional<bool> retain_graph,
                             bool create_graph) const {
  TORCHWICK_CALL("_backward", "", argument(*this), argument(TensorList()), argument(gradient),
                 argument(retain_graph), argument(create_graph));
}

inline bool is_floating_point(const Tensor& tensor) { return tensor.is_floating_point(); }
inline bool is_complex(const Tensor& tensor) { return tensor.is_complex(); }
inline bool is_signed(const Tensor& tensor) { return tensor.is_signed(); }
inline bool is_inference(const Tensor& tensor) { return tensor.is_inference(); }
inline bool is_conj(const Tensor& tensor) { return tensor.is_conj(); }
inline bool is_neg(const Tensor& tensor) { return tensor.is_neg(); }
inline Tensor conj(const Tensor& tensor) { return tensor.conj(); }

inline DeprecatedTypeProperties CPU(ScalarType type) { return {kCPU, kStrided, type}; }
inline DeprecatedTypeProperties CUDA(ScalarType type) { return {kCUDA, kStrided, type}; }

}  // namespace torchwick_v1
}  // namespace at
