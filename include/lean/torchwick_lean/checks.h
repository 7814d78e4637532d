// at::checkDim and the other checks of one or two arguments, with torch's messages.
#pragma once

#include <torchwick_lean/backend.h>
#include <torchwick_lean/tensor_arguments.h>
#include <torchwick_lean/utilities.h>

namespace at {
inline namespace torchwick_v1 {

// An argument of which only the shape is checked. An undefined tensor has none.
struct TensorGeometryArg : TensorArg {
  TensorGeometryArg(TensorArg argument) : TensorArg(argument) {
    TORCH_CHECK(tensor.defined(), "sym_strides() called on an undefined Tensor");
  }
};

}  // namespace torchwick_v1
}  // namespace at

namespace torchwick::lean {

inline std::string label(const at::TensorArg& argument) {
  return (argument.pos != 0 ? c10::str("argument #", argument.pos, ' ') : "") + "'" +
         argument.name + "'";
}

template <class Fact>
void require_same(const char* caller, const at::TensorArg& a, const at::TensorArg& b,
                  const char* sameness, const Fact& of_a, const Fact& of_b) {
  TORCH_CHECK(of_a == of_b, "Expected tensor for ", label(a), " to have ", sameness,
              " as tensor for ", label(b), "; but ", of_a, " does not equal ", of_b,
              " (while checking arguments for ", caller, ")");
}

// `read` gives a tensor's device type, layout or backend. Undefined tensors pass.
template <class Kind, class Read>
void require_kind(const char* caller, at::TensorList tensors, const char* name, const Kind& wanted,
                  Read read) {
  for (const Tensor& tensor : tensors) {
    TORCH_CHECK(!tensor.defined() || read(tensor) == wanted, "Expected tensor to have ", wanted,
                name, ", but got tensor with ", read(tensor), name,
                " (while checking arguments for ", caller, ")");
  }
}

}  // namespace torchwick::lean

#define TORCHWICK_EXPECT(condition, ...) \
  TORCH_CHECK(condition, "Expected ", __VA_ARGS__, " (while checking arguments for ", caller, ")")
#define TORCHWICK_LABEL ::torchwick::lean::label(x)

namespace at {
inline namespace torchwick_v1 {

inline void checkDim(CheckedFrom caller, const TensorGeometryArg& x, int64_t rank) {
  TORCHWICK_EXPECT(x->dim() == rank, rank, "-dimensional tensor, but got ", x->dim(),
                   "-dimensional tensor for ", TORCHWICK_LABEL);
}
inline void checkDim(CheckedFrom caller, const Tensor& tensor, const char* name, int position,
                     int64_t rank) {
  if (tensor.dim() != rank) {
    checkDim(caller, TensorArg(tensor, name, position), rank);
  }
}
inline void checkDimRange(CheckedFrom caller, const TensorGeometryArg& x, int64_t least,
                          int64_t end) {
  TORCHWICK_EXPECT(least <= x->dim() && x->dim() < end, least, " to ", end - 1,
                   " dimensions, but got ", x->dim(), "-dimensional tensor for ", TORCHWICK_LABEL);
}
inline void checkContiguous(CheckedFrom caller, const TensorGeometryArg& x) {
  checkAllContiguous(caller, x);
}
inline void checkDefined(CheckedFrom caller, const TensorArg& x) { checkAllDefined(caller, x); }
inline void checkSize(CheckedFrom caller, const TensorGeometryArg& x, IntArrayRef sizes) {
  checkDim(caller, x, static_cast<int64_t>(sizes.size()));
  TORCHWICK_EXPECT(x->sizes() == sizes, "tensor of size ", sizes, ", but got tensor of size ",
                   x->sizes(), " for ", TORCHWICK_LABEL);
}
inline void checkSize(CheckedFrom caller, const TensorGeometryArg& x, int64_t dimension,
                      int64_t size) {
  maybe_wrap_dim(dimension, x->dim());
  TORCHWICK_EXPECT(x->size(dimension) == size, "tensor to have size ", size, " at dimension ",
                   dimension, ", but got size ", x->size(dimension), " for ", TORCHWICK_LABEL);
}
inline void checkNumel(CheckedFrom caller, const TensorGeometryArg& x, int64_t count) {
  TORCHWICK_EXPECT(x->numel() == count, "tensor for ", TORCHWICK_LABEL, " to have ", count,
                   " elements; but it actually has ", x->numel(), " elements");
}
inline void checkScalarType(CheckedFrom caller, const TensorArg& x, ScalarType type) {
  TORCHWICK_EXPECT(x->scalar_type() == type, "tensor for ", TORCHWICK_LABEL,
                   " to have scalar type ", type, "; but got ", x->toString(), " instead");
}
inline void checkScalarTypes(CheckedFrom caller, const TensorArg& x, ArrayRef<ScalarType> types) {
  for (const ScalarType type : types) {
    if (x->scalar_type() == type) {
      return;
    }
  }
  std::string names;
  for (const ScalarType type : types) {
    names += str(names.empty() ? "" : ", ", type);
  }
  TORCHWICK_EXPECT(false, "tensor for ", TORCHWICK_LABEL,
                   " to have one of the following scalar types: ", names, "; but got ",
                   x->toString(), " instead");
}

inline void checkSameDim(CheckedFrom caller, const TensorGeometryArg& a,
                         const TensorGeometryArg& b) {
  torchwick::lean::require_same(caller, a, b, "the same dimension", a->dim(), b->dim());
}
inline void checkSameSize(CheckedFrom caller, const TensorArg& a, const TensorArg& b) {
  torchwick::lean::require_same(caller, a, b, "same size", a->sizes(), b->sizes());
}
inline void checkSameNumel(CheckedFrom caller, const TensorArg& a, const TensorArg& b) {
  torchwick::lean::require_same(caller, a, b, "same number of elements", a->numel(), b->numel());
}
// The checks of many pass over an undefined tensor, and these two do not.
inline void checkSameType(CheckedFrom caller, const TensorArg& a, const TensorArg& b) {
  TORCH_CHECK(a->defined() && b->defined(), "tensor does not have a device");
  checkAllSameType(caller, {a, b});
}
inline void checkSameGPU(CheckedFrom caller, const TensorArg& a, const TensorArg& b) {
  if (a->defined() && b->defined()) {
    return checkAllSameGPU(caller, {a, b});
  }
  const TensorArg& x = a->defined() ? a : b;
  TORCH_CHECK(!x->is_cpu(), "Tensor for ", TORCHWICK_LABEL,
              " is on CPU, but expected it to be on GPU (while checking arguments for ", caller,
              ")");
  TORCH_CHECK(false, "tensor does not have a device");
}

inline void checkDeviceType(CheckedFrom caller, TensorList tensors, DeviceType type) {
  torchwick::lean::require_kind(caller, tensors, " DeviceType", type,
                                [](const Tensor& tensor) { return tensor.device().type(); });
}
inline void checkLayout(CheckedFrom caller, TensorList tensors, Layout layout) {
  torchwick::lean::require_kind(caller, tensors, " Layout", layout,
                                [](const Tensor& tensor) { return tensor.layout(); });
}
inline void checkBackend(CheckedFrom caller, TensorList tensors, Backend backend) {
  torchwick::lean::require_kind(
      caller, tensors, " Backend", std::string(toString(backend)),
      [](const Tensor& tensor) { return toString(tensor.options().backend()); });
}

inline void check_dim_size(const Tensor& tensor, int64_t rank, int64_t dimension, int64_t size) {
  TORCH_CHECK(tensor.dim() == rank && tensor.size(dimension) == size,
              "Expected a tensor of dimension ", rank, " and tensor.size[", dimension,
              "] == ", size, " but got: dimension ", tensor.dim(), " and tensor.size[", dimension,
              "] = ", tensor.size(dimension));
}
inline void* maybe_data_ptr(const Tensor& tensor) {
  return tensor.defined() ? tensor.data_ptr() : nullptr;
}
inline void* maybe_data_ptr(const TensorArg& x) { return maybe_data_ptr(*x); }

}  // namespace torchwick_v1
}  // namespace at

#undef TORCHWICK_EXPECT
#undef TORCHWICK_LABEL
