// Tensor's symbolic sizes. tensor.h includes this inside the class.
#pragma once

SymInt sym_size(int64_t dimension) const {
  return torchwick::lean::symbolic_extent(torchwick_handle(), TW_SIZE, "size", dimension);
}
SymInt sym_stride(int64_t dimension) const {
  return torchwick::lean::symbolic_extent(torchwick_handle(), TW_STRIDE, "stride", dimension);
}
SymInt sym_numel() const {
  return torchwick::lean::symbolic_extent(torchwick_handle(), TW_NUMEL, "numel");
}
SymInt sym_storage_offset() const {
  return torchwick::lean::symbolic_extent(torchwick_handle(), TW_STORAGE_OFFSET, "storage_offset");
}
SymIntArrayRef sym_sizes() const {
  return torchwick::lean::symbolic_extents(torchwick_handle(), TW_SIZE);
}
SymIntArrayRef sym_strides() const {
  return torchwick::lean::symbolic_extents(torchwick_handle(), TW_STRIDE);
}
