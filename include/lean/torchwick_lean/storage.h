// Reading a tensor's storage, and the other methods that tensor.h declares under this topic.
#pragma once

#include <torchwick_lean/allocator.h>

namespace c10 {
inline namespace torchwick_v1 {

// It holds an alias of the tensor, and so outlasts a change of that tensor's storage.
class Storage {
 public:
  Storage() = default;
  Storage(int64_t identity, at::Tensor alias) : identity_(identity), alias_(std::move(alias)) {}

  operator bool() const { return identity_ != 0; }
  bool is_alias_of(const Storage& other) const { return identity_ == other.identity_; }
  Device device() const { return alias_.device(); }
  DeviceType device_type() const { return device().type(); }
  size_t nbytes() const {
    return static_cast<size_t>(
        torchwick::lean::act(TW_STORAGE_BYTES, {torchwick::lean::argument(alias_)}));
  }
  const void* data() const { return whole().const_data_ptr(); }
  void* mutable_data() const { return whole().data_ptr(); }
  DataPtr data_ptr() const { return {const_cast<void*>(data()), alias_}; }

 private:
  at::Tensor whole() const {
    const auto count = static_cast<int64_t>(nbytes() / alias_.itemsize());
    const int64_t step = 1;
    TORCHWICK_CALL_UNSEEN("as_strided", "T", argument(alias_), argument(IntArrayRef(count)),
                          argument(IntArrayRef(step)), make_value(TW_INT, 0));
    return results.tensor();
  }

  int64_t identity_ = 0;
  at::Tensor alias_;
};

}  // namespace torchwick_v1
}  // namespace c10

namespace torchwick::lean {

inline int64_t storage_identity(const Tensor& tensor) {
  return act(TW_STORAGE_IDENTITY, {argument(tensor)});
}

inline int64_t required_storage(const Tensor& tensor) {
  const int64_t identity = storage_identity(tensor);
  TORCH_CHECK_NOT_IMPLEMENTED(identity != 0, "Cannot access storage of ",
                              !tensor.defined()                 ? "UndefinedTensorImpl"
                              : tensor.layout() == c10::kSparse ? "SparseTensorImpl"
                              : tensor.layout() == c10::kMkldnn ? "OpaqueTensorImpl"
                                                                : "SparseCsrTensorImpl");
  return identity;
}

}  // namespace torchwick::lean

namespace at {
inline namespace torchwick_v1 {

inline bool Tensor::has_storage() const { return torchwick::lean::storage_identity(*this) != 0; }
inline Storage Tensor::storage() const {
  const int64_t identity = torchwick::lean::required_storage(*this);
  TORCHWICK_CALL_UNSEEN("detach", "T", argument(*this));
  return {identity, results.tensor()};
}
inline bool Tensor::is_alias_of(const Tensor& other) const {
  const int64_t identity = torchwick::lean::required_storage(*this);
  return identity == torchwick::lean::required_storage(other);
}
inline void Tensor::set_data(const Tensor& data) const {
  torchwick::lean::act(TW_SET_DATA,
                       {torchwick::lean::argument(*this), torchwick::lean::argument(data)});
}

}  // namespace torchwick_v1
}  // namespace at
