#include "runtime/libtorch/indexing.h"

#include <vector>

#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/python_route.h"
#include "runtime/libtorch/scalars.h"

namespace torchwick::runtime {
namespace {

// at::indexing::TensorIndex
struct RawIndex {
  enum Kind : int32_t { kNone, kEllipsis, kInteger, kBoolean, kSlice, kTensor };
  int64_t integer = 0;
  bool boolean = false;
  int64_t slice[3] = {0, 0, 1};
  RawTensor tensor = {};
  Kind kind = kNone;
};

Export<Returned(const RawTensor&, RawList)> index_tensor{
    "_ZNK2at6Tensor5indexEN3c108ArrayRefINS_8indexing11TensorIndexEEE"};
Export<void(const RawTensor&, RawList, const RawTensor&)> put_tensor_at_index{
    "_ZN2at6Tensor10index_put_EN3c108ArrayRefINS_8indexing11TensorIndexEEERKS0_"};
Export<void(const RawTensor&, RawList, const RawScalar&)> put_scalar_at_index{
    "_ZN2at6Tensor10index_put_EN3c108ArrayRefINS_8indexing11TensorIndexEEERKNS1_6ScalarE"};
Export<void(TorchStream&, const TorchVector<RawIndex>&)> print_indices{
    "_ZN2at8indexinglsERSoRKSt6vectorINS0_11TensorIndexESaIS3_EE"};

RawIndex raw_index(const tw_value& value) {
  RawIndex index = {.tensor = libtorch->raw(nullptr)};
  switch (value.tag) {
    case TW_ELLIPSIS:
      index.kind = RawIndex::kEllipsis;
      break;
    case TW_INT:
      index.kind = RawIndex::kInteger;
      index.integer = raw_symint(value.i);
      break;
    case TW_BOOL:
      index.kind = RawIndex::kBoolean;
      index.boolean = value.i != 0;
      break;
    case TW_SLICE:
      index.kind = RawIndex::kSlice;
      for (size_t i = 0; i < 3; ++i) {
        index.slice[i] = raw_symint(static_cast<const int64_t*>(value.p)[i]);
      }
      break;
    case TW_TENSOR:
      index.kind = RawIndex::kTensor;
      index.tensor = libtorch->raw(value.tensor);
      break;
    default:
      break;
  }
  return index;
}

// torch prints a list of each kind of index that holds a number, which shows their size too.
bool index_layout_holds() {
  if (!index_tensor || !put_tensor_at_index || !put_scalar_at_index || !scalar_layout.holds()) {
    return false;
  }
  const int64_t bounds[] = {2, 9, 3};
  TorchStringStream text;
  print_indices(text, {raw_index({TW_INT, {7}, {0}}), raw_index({TW_BOOL, {1}, {0}}),
                       raw_index(span_value(TW_SLICE, bounds, 3))});
  return text.str() == "(7, true, 2:9:3)";
}

const LayoutCheck index_layout("indices", index_layout_holds);

tw_tensor index_through_python(tw_tensor tensor, std::span<const tw_value> values,
                               const tw_value* source) {
  const tw_value indices = span_value(TW_LIST, values.data(), values.size());
  return owned_tensor(
      source == nullptr
          ? PythonCall("tensors.index", {tensor_value(tensor), indices}).result()
          : PythonCall("tensors.index_put", {tensor_value(tensor), indices, *source}).result());
}

}  // namespace

tw_tensor index(tw_tensor tensor, std::span<const tw_value> values, const tw_value* source) {
  if (!index_layout.holds()) {
    return index_through_python(tensor, values, source);
  }
  std::vector<RawIndex> indices;
  indices.reserve(values.size());
  for (const tw_value& value : values) {
    indices.push_back(raw_index(value));
  }
  const RawTensor self = libtorch->raw(tensor);
  const RawList list = {indices.data(), indices.size()};
  if (source == nullptr) {
    return libtorch->handle(pointer_in(index_tensor(self, list)));
  }
  if (source->tag == TW_TENSOR) {
    put_tensor_at_index(self, list, libtorch->raw(source->tensor));
  } else {
    put_scalar_at_index(self, list, raw_scalar(*source));
  }
  return nullptr;
}

}  // namespace torchwick::runtime
