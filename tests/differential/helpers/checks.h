// at::check*, and the macros that compare.
#pragma once

#define CHECKS(name, ...) \
  DOES(name, const at::TensorArg a(x, "x", 1); const at::TensorArg b(y, "y", 0); __VA_ARGS__)
#define COMPARES(name) DOES(name, name(x.dim(), y.dim()) << "of " << x.sizes())

inline void add_checks(Cases& cases) {
  CHECKS(checkDim, at::checkDim("f", a, 2); at::checkDim("g", y, "y", 3, 2));
  CHECKS(checkDimRange, at::checkDimRange("f", b, 1, 3));
  CHECKS(checkContiguous, at::checkContiguous("f", a); at::checkContiguous("f", b));
  CHECKS(checkDefined, const Tensor none; at::checkDefined("f", a);
         at::checkDefined("f", {none, "none", 2}));
  CHECKS(checkSize, at::checkSize("f", a, y.sizes()));
  CHECKS(checkSize_at, at::checkSize("f", a, -2, 3));
  CHECKS(checkNumel, at::checkNumel("f", a, y.numel()));
  CHECKS(checkScalarType, at::checkScalarType("f", b, at::kFloat));
  CHECKS(checkScalarTypes, at::checkScalarTypes("f", b, {at::kHalf, at::kLong}));
  CHECKS(checkSameDim, at::checkSameDim("f", a, b));
  CHECKS(checkSameSize, at::checkSameSize("f", a, b));
  CHECKS(checkSameNumel, at::checkSameNumel("f", a, b));
  CHECKS(checkSameType, at::checkSameType("f", a, b));
  CHECKS(checkSameGPU, at::checkSameGPU("f", a, b));
  CHECKS(checkSameGPU_undefined, const Tensor none; at::checkSameGPU("f", {none, "none", 2}, b));
  CHECKS(checkSameType_undefined, const Tensor none; at::checkSameType("f", {none, "none", 2}, b));
  CHECKS(checkDim_undefined, const Tensor none;
         at::checkDim("f", at::TensorArg(none, "none", 2), 1));
  DOES(checkDeviceType, at::checkDeviceType("f", {x, Tensor(), y}, at::kCPU));
  DOES(checkLayout, at::checkLayout("f", x, at::kStrided);
       at::checkLayout("f", {x, y}, at::kStrided));
  DOES(checkBackend, at::checkBackend("f", {x, y}, at::Backend::CPU));
  DOES(check_dim_size, at::check_dim_size(x, 2, 1, 3));
  TEXT(maybe_data_ptr, at::maybe_data_ptr(Tensor()) == nullptr,
       at::maybe_data_ptr(x) == x.data_ptr());

  COMPARES(TORCH_CHECK_EQ);
  COMPARES(TORCH_CHECK_NE);
  COMPARES(TORCH_CHECK_LE);
  COMPARES(TORCH_CHECK_LT);
  COMPARES(TORCH_CHECK_GE);
  COMPARES(TORCH_CHECK_GT);
  DOES(compare_types, TORCH_CHECK_EQ(x.scalar_type(), y.scalar_type()));
  DOES(compare_sizes, TORCH_CHECK_EQ(x.sizes(), y.sizes()));
  TEXT(not_null, TORCH_CHECK_NOTNULL(x.dim() == 2 ? &x : nullptr)->dim());
  DOES(check_argument, TORCH_CHECK_ARG(x.dim() == 2, 3, "has ", x.dim()));
  DOES(check_with, TORCH_CHECK_WITH(ValueError, x.dim() == 2, "has ", x.dim());
       TORCH_CHECK_IF_NOT_ON_CUDA(y.dim() == 2));
  DOES(throw_error, C10_THROW_ERROR(TypeError, "thrown"));
  DOES(alert, at::globalContext().alertNotDeterministic("helper"));
}
