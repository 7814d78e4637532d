// Names of devices and types, and small facts about dtypes, options and numbers.
#pragma once

inline std::string device_names() {
  std::string names;
  for (int number = 0; number <= at::COMPILE_TIME_MAX_DEVICE_TYPES; ++number) {
    const auto type = static_cast<at::DeviceType>(number);
    names += c10::isValidDeviceType(type)
                 ? c10::DeviceTypeName(type) + c10::DeviceTypeName(type, true)
                 : "?";
  }
  for (int number = 0; number <= static_cast<int>(at::Backend::NumOptions); ++number) {
    names += c10::toString(static_cast<at::Backend>(number));
  }
  return names;
}

struct Uncopied {
  Uncopied() = default;
  C10_DISABLE_COPY_AND_ASSIGN(Uncopied);
  C10_NODISCARD C10_ALWAYS_INLINE_UNLESS_MOBILE static int one() { return C10_MACRO_EXPAND(1); }
};

#define NAME_AND_SIZE(Type, name) #name, sizeof(Type),

inline void add_names(Cases& cases) {
  TEXT(device_names, device_names(), at::kMTIA, at::kVulkan, at::kSparseBsc, Uncopied::one());
  TEXT(tensor_type, x.toString(), y.toString(), y.type().toString(), Tensor().toString());
  TEXT(backend, c10::toString(y.options().backend()), static_cast<int>(y.type().backend()),
       x.options().type_equal(y.options()));
  TEXT(to_string, c10::toString(at::Scalar(1.5)), c10::toString(x.options()), y.dtype().name());
  TEXT(rare_devices, x.is_privateuseone(), x.is_xla(), y.device().is_mtia(), y.is_sparse_csr(),
       at::hasCUDA());
  TEXT(options, y.options().dtype_opt(), y.options().device_opt(), y.options().layout_opt(),
       y.options().pinned_memory_opt(), y.options().requires_grad_opt(),
       y.options().memory_format_opt(), y.options().has_requires_grad(),
       c10::optTypeMetaToScalarType(y.options().dtype_opt()));
  TEXT(dtype_as_value, x.scalar_type() == c10::CppTypeToScalarType<float>(),
       c10::CppTypeToScalarType<int64_t>()(), c10::get_default_dtype_as_scalartype());
  TEXT(dtype_relations, c10::toRealValueType(y.scalar_type()), at::toOpMathType(y.scalar_type()),
       at::toAccumulateType(y.scalar_type(), true), at::toAccumulateType(y.scalar_type(), false));
  TEXT(for_all, AT_FORALL_SCALAR_TYPES_AND2(Half, Bool, NAME_AND_SIZE)
                    AT_FORALL_COMPLEX_TYPES(NAME_AND_SIZE) "");
  TEXT(integers, c10::multiply_integers(x.sizes()), ' ',
       c10::sum_integers(at::IntList(y.sizes()).vec()), ' ', c10::size_from_dim_(1, x.sizes()), ' ',
       c10::size_to_dim_(2, y.sizes()));
  TEXT(bits, c10::bit_cast<uint32_t>(1.5F), at::_isnan(NAN), at::_isnan(3),
       at::_isinf(at::Half(INFINITY)), at::_isnan(c10::complex<float>(0, NAN)));
  TEXT(shapes, at::is_expandable_to(x.sizes(), y.sizes()),
       at::IntArrayRef(at::infer_size(x.sizes(), y.sizes())));
  STEPS(device_as_key, std::unordered_map<at::Device, int> seen; ++seen[x.device()];
        ++seen[y.device()];
        return {{}, c10::str(seen.size(), ' ', std::hash<at::Device>()(at::Device(at::kCUDA, 2)))});
  STEPS(old_guard, const at::AutoNonVariableTypeMode guard; return {{x * 2}, ""});
}
