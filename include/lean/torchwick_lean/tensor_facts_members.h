// The less common hand-written methods of Tensor. tensor.h includes this inside the class.
#pragma once

bool is_floating_point() const;
bool is_complex() const;
bool is_signed() const;
bool is_quantized() const;
bool is_sparse() const { return layout() == kSparse; }
bool is_sparse_csr() const { return layout() == kSparseCsr; }
bool is_mkldnn() const { return layout() == kMkldnn; }
bool is_hip() const { return device_type() == kHIP; }
bool is_xpu() const { return device_type() == kXPU; }
bool is_mps() const { return device_type() == kMPS; }
bool is_conj() const { return property(TW_IS_CONJ) != 0; }
bool is_neg() const { return property(TW_IS_NEG) != 0; }
bool is_non_overlapping_and_dense() const { return property(TW_IS_DENSE) != 0; }
MemoryFormat suggest_memory_format() const {
  return static_cast<MemoryFormat>(property(TW_STRIDES_LIKE));
}
size_t nbytes() const;
Tensor conj() const;
Tensor meta() const;

bool is_inference() const { return property(TW_IS_INFERENCE) != 0; }
bool is_leaf() const { return property(TW_IS_LEAF) != 0; }
bool is_view() const { return property(TW_IS_VIEW) != 0; }
bool retains_grad() const { return property(TW_RETAINS_GRAD) != 0; }
int64_t _version() const { return property(TW_VERSION); }
const Tensor grad() const;
Tensor variable_data() const { return torchwick_act(TW_VARIABLE_DATA); }
Tensor tensor_data() const { return torchwick_act(TW_TENSOR_DATA); }
void retain_grad() const { torchwick_act(TW_RETAIN_GRAD); }
const Tensor& requires_grad_(bool flag = true) const {
  torchwick_act(TW_REQUIRE_GRAD, flag);
  return *this;
}
void backward(const Tensor& gradient = {}, std::optional<bool> retain_graph = std::nullopt,
              bool create_graph = false) const;
