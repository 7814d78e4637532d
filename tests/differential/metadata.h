// What a tensor says about itself, and its memory.
#pragma once

inline std::string described(std::initializer_list<at::ScalarType> types) {
  std::string text;
  for (const at::ScalarType type : types) {
    text += c10::str(type, static_cast<int>(type), c10::scalarTypeToTypeMeta(type),
                     c10::elementSize(type));
  }
  return text;
}

inline void define_metadata(py::module_& m) {
  CASE(sizes, x.sizes().vec());
  CASE(strides, x.strides().vec());
  CASE(counts, std::vector<int64_t>{x.dim(), x.ndimension(), x.numel(), at::numel(x)});
  CASE(last_size, x.size(-1));
  CASE(second_size, x.size(1));
  CASE(far_size, x.size(-9));
  CASE(last_stride, x.stride(-1));
  CASE(far_stride, x.stride(7));
  CASE(offset, x.storage_offset());
  CASE(element_size, x.element_size());
  CASE(is_contiguous, x.is_contiguous());
  CASE(is_channels_last, x.is_contiguous(at::MemoryFormat::ChannelsLast));
  CASE(flags,
       std::vector<int64_t>{x.defined(), x.is_cuda(), x.is_cpu(), x.is_meta(), x.requires_grad()});
  CASE(device, std::vector<int64_t>{x.device().is_cuda(), x.device().index(), x.get_device(),
                                    x.device().type() == torch::kCPU, x.device() == y.device()});
  CASE(dtype, std::vector<int64_t>{x.dtype() == torch::kFloat32, x.scalar_type() == at::kHalf,
                                   x.dtype() == y.dtype(), x.sizes() == y.sizes(), x.is_same(y)});
  CASE(type, std::vector<int64_t>{x.type().is_cuda(), x.type().scalarType() == torch::kFloat64});
  CASE(printed,
       c10::str(x.sizes(), ' ', x.scalar_type(), ' ', x.dtype(), ' ', x.device(), ' ', x.layout()));
  CASE(device_constants, c10::str(at::kCPU, at::kCUDA, at::kHIP, at::kXPU, at::kMPS, at::kMeta));
  CASE(layout_constants,
       c10::str(at::kStrided, at::kSparse, at::kSparseCsr, at::kMkldnn,
                at::MemoryFormat::Contiguous, at::MemoryFormat::Preserve,
                at::MemoryFormat::ChannelsLast, at::MemoryFormat::ChannelsLast3d));
  CASE(dtype_constants,
       described({torch::kUInt8,    torch::kInt8,       torch::kInt16,        torch::kInt32,
                  torch::kInt64,    torch::kFloat16,    torch::kFloat32,      torch::kFloat64,
                  at::kComplexHalf, at::kComplexFloat,  at::kComplexDouble,   at::kBool,
                  at::kQInt8,       at::kQUInt8,        at::kQInt32,          at::kBFloat16,
                  at::kFloat8_e5m2, at::kFloat8_e4m3fn, at::kFloat8_e5m2fnuz, at::kFloat8_e4m3fnuz,
                  at::kUInt16,      at::kUInt32,        at::kUInt64}));
  CASE(size_slice, x.sizes().slice(1).vec());
  CASE(size_back, x.sizes().back());
  CASE(size_at, x.sizes().at(2));
  CASE(parsed_device, c10::str(torch::Device("cuda:1"), torch::Device(torch::kCPU)));
  CASE(bad_device, torch::Device("gpu").is_cuda());
  CASE(undefined, Tensor());
  CASE(undefined_facts, std::vector<int64_t>{Tensor().defined(), Tensor().numel(), Tensor().dim(),
                                             Tensor().is_cuda()});
  CASE(undefined_type, Tensor().type().is_cuda());
  CASE(undefined_size, Tensor().size(0));
  CASE(undefined_far_size, Tensor().size(3));
  CASE(undefined_device, Tensor().device().is_cpu());
  CASE(undefined_options, torch::empty({1}, Tensor().options()).numel());
  CASE(undefined_operand, x + Tensor());
  STEPS(after_resize, x.resize_({2, 1, 3}).zero_();
        return c10::str(x.sizes(), x.strides(), x.numel()));
}

inline void define_memory(py::module_& m) {
  CASE(float_pointer, x.data_ptr<float>() == x.data_ptr());
  CASE(long_pointer, x.data_ptr<int64_t>() == nullptr);
  CASE(half_pointer, x.data_ptr<at::Half>() == nullptr);
  CASE(const_pointer, x.const_data_ptr<double>() == x.const_data_ptr());
  CASE(old_pointer, x.data<float>() == x.mutable_data_ptr<float>());
  CASE(any_pointer, x.data_ptr() == nullptr);
  CASE(undefined_pointer, Tensor().data_ptr<float>() == nullptr);
  CASE(item_float, x.item<float>());
  CASE(item_int, (x.sum() * 1e12).item<int>());
  CASE(item_bool, x.sum().item<bool>());
  CASE(item_scalar, x.sum().item().toDouble());
  CASE(scalar_casts,
       std::vector<double>{at::Scalar(0.1).toFloat(), at::Scalar(16777217).toFloat(),
                           at::Scalar(true).toDouble(), at::Scalar(-HUGE_VAL).toFloat(),
                           static_cast<double>(at::Scalar(-2.9).toInt()),
                           static_cast<double>(at::Scalar(0.5).toBool()),
                           static_cast<double>(at::Scalar(7).toLong())});
  CASE(scalar_overflow, at::Scalar(1e300).toFloat());
  STEPS(accessor, auto a = x.accessor<float, 2>();
        return x.is_cpu() && x.numel() > 0 ? a[a.size(0) - 1][1] : 0.0F);
  STEPS(packed32, auto a = x.packed_accessor32<float, 2>();
        return x.is_cpu() && x.numel() > 0 ? a[1][a.size(1) - 1] : 0.0F);
  STEPS(packed64, auto a = x.packed_accessor64<float, 4>(); return a.stride(1) + a.size(3));
  STEPS(write_through, if (x.is_cpu() && x.numel() > 0) { x.data_ptr<float>()[0] = 7; } return x);
  CASE(dispatch_floating,
       AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "k", [&] { return sizeof(scalar_t); }));
  CASE(dispatch_half,
       AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "k", [&] { return sizeof(scalar_t); }));
  CASE(dispatch_all, AT_DISPATCH_ALL_TYPES_AND2(at::kBFloat16, at::kBool, x.scalar_type(), "all",
                                                [&] { return sizeof(scalar_t); }));
}
