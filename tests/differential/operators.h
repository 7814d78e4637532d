// Operators: values, dtypes, strides, gradients and version counters.
#pragma once

inline void define_factories(py::module_& m) {
  CASE(empty, torch::empty({2, 3}, x.options()).zero_());
  CASE(empty_like, torch::empty_like(x).zero_());
  CASE(empty_strided, torch::empty_strided({2, 3}, {1, 2}).fill_(1));
  CASE(zeros, torch::zeros(x.sizes()));
  CASE(zeros_like, torch::zeros_like(x));
  CASE(zeros_like_contiguous, at::zeros_like(x, torch::kInt32, at::MemoryFormat::Contiguous));
  CASE(two_formats, at::zeros_like(x, at::MemoryFormat::Preserve, at::MemoryFormat::Contiguous));
  CASE(negative_size, torch::zeros({-1, 2}));
  CASE(ones_like_with_grad, torch::ones_like(x, torch::requires_grad()));
  CASE(at_ones_like_with_grad, at::ones_like(x, torch::requires_grad()));
  CASE(at_ones_with_grad, at::ones({2}, torch::requires_grad()));
  CASE(full_int, torch::full({2}, 3));
  CASE(full_bool, torch::full({2}, true));
  CASE(full_options,
       torch::full({2}, 1.5, torch::TensorOptions().dtype(x.dtype()).device(x.device())));
  CASE(dtype_options, torch::ones({1}, torch::dtype(torch::kInt64).device(torch::kCPU)));
  CASE(named_device, torch::ones({1}, torch::TensorOptions().device("meta")));
  CASE(new_zeros, x.new_zeros({3}));
  CASE(options_apart, at::full({2}, 1.5, at::kHalf, std::nullopt, x.device(), std::nullopt));
  CASE(like_with_options_apart,
       at::ones_like(x, at::kInt, at::kStrided, std::nullopt, false, at::MemoryFormat::Contiguous));
  CASE(to_with_options_apart,
       x.to(at::kDouble, x.layout(), std::nullopt, std::nullopt, false, true, std::nullopt));
  CASE(arange, torch::arange(1, 2, 0.25));
  CASE(arange_int, torch::arange(5));
  CASE(randn, torch::randn({3}));
  CASE(rand_like, torch::rand_like(x));
  CASE(randint, torch::randint(0, 9, {4}));
  CASE(randperm, torch::randperm(5));
  CASE(literal_int, torch::tensor(3));
  CASE(literal_double, torch::tensor(0.1));
  CASE(literal_list, torch::tensor({1.5, 2.5}, x.options()));
  CASE(literal_ints, torch::tensor({1, 2, 3}));
  CASE(literal_vector, torch::tensor(std::vector<float>{1, 2}, torch::requires_grad()));
  CASE(values, at::tensor({1, 2}));
  CASE(value, at::tensor(2.5));
  CASE(values_like, at::tensor(x.sizes(), x.options().layout(at::kStrided)));
  CASE(values_with_no_dtype, at::tensor(std::vector<int64_t>{3, 4}, at::kMeta));
  CASE(values_as_complex, at::tensor({1.5F, 2.0F}, at::kComplexDouble));
  CASE(values_as_half, at::tensor({1}, at::kHalf));
  CASE(values_with_grad, at::tensor({1.5}, torch::requires_grad()));
  CASE(literal_sizes, torch::tensor(x.sizes(), torch::kInt32));
}

inline void define_views(py::module_& m) {
  CASE(same, x);
  CASE(contiguous, x.contiguous());
  CASE(channels_last, x.contiguous(at::MemoryFormat::ChannelsLast));
  CASE(clone, x.clone());
  CASE(detach, x.detach());
  CASE(cpu, x.cpu());
  CASE(to_dtype, x.to(torch::kFloat32));
  CASE(to_meta_dtype, x.to(y.dtype()));
  CASE(to_device, x.to(torch::kCPU));
  CASE(to_both, x.to(y.device(), torch::kHalf));
  CASE(to_options, x.to(y.options(), false, true));
  CASE(to_type, x.toType(torch::kDouble));
  CASE(view, x.view({-1}));
  CASE(view_as, x.view_as(y));
  CASE(reshape, x.reshape({-1, 1}));
  CASE(flatten, torch::flatten(x, 1));
  CASE(permute, x.permute({1, 0}));
  CASE(transpose, x.transpose(0, -1));
  CASE(t, x.t());
  CASE(squeezes, x.unsqueeze(-1).squeeze(0).squeeze());
  CASE(slice, x.slice(-1, 1, std::nullopt, 2));
  CASE(narrow, x.narrow(0, 1, 1).select(-1, 0).expand({4, -1}));
  CASE(subscript, x[-1][1]);
  CASE(split, x.split(2, -1));
  CASE(chunk, torch::chunk(x, 2));
  CASE(cat, torch::cat({x, y}, -1));
  CASE(stack, torch::stack(std::vector<Tensor>{x, y}));
  STEPS(assign_row, x[0] = y[1]; x[1] = 2; return x);
  STEPS(rebind, x = y; return x);
}

inline void define_arithmetic(py::module_& m) {
  CASE(add, x + y);
  CASE(add_alpha, torch::add(x, y, 2));
  CASE(times_int, x * 2);
  CASE(times_double, x * 2.5);
  CASE(times_bool, x * true);
  CASE(left_minus, 1.5 - x);
  CASE(left_divide, 3 / x);
  CASE(divide, x / y);
  CASE(floor_divide, torch::div(x, 2, "floor"));
  CASE(remainder, x % 2);
  CASE(negate, -x);
  CASE(compare, (x > y) & (0.5 <= x));
  CASE(huge, x + UINT64_MAX);
  STEPS(compound, x += y; x *= 2; x -= 1; x /= 4; return x);
  CASE(add_in_place, x.add_(y, 0.5));
  CASE(copy, x.copy_(y));
  CASE(relu_in_place, torch::relu_(x));
  STEPS(out, Tensor out = torch::empty({0}, x.options()); torch::mul_out(out, x, y); return out);
  CASE(sum, x.sum());
  CASE(sum_dims, x.sum({-2, -1}, true, torch::kDouble));
  CASE(sum_dim, torch::sum(x, 1));
  CASE(mean, x.mean(0));
  CASE(var_dim, x.var(1));
  CASE(std_dim, at::std(x, 0));
  CASE(var_biased, x.var({0}, false, true));
  CASE(max_dim, x.max(0));
  CASE(max_by_lookup, max(x, y));
  CASE(sort, x.sort(-1, true));
  CASE(clamp, torch::clamp(x, -0.5, 0.5));
  CASE(clamp_below, x.clamp(std::nullopt, 1));
  CASE(where, torch::where(x > 0, x, y));
  CASE(softmax, torch::softmax(x, -1));
  CASE(functions, torch::exp(x).log().tanh().abs().sqrt());
  CASE(gelu, torch::gelu(x, "tanh"));
  CASE(cumsum, torch::cumsum(x, 0));
  CASE(matmul, torch::matmul(x, y.transpose(-1, -2)));
  CASE(conv2d, torch::conv2d(x, y, {}, 1, 1));
  CASE(layer_norm, torch::layer_norm(x, {x.size(-1)}, {}, {}, 1e-3));
  CASE(batch_norm, torch::batch_norm(x, {}, {}, {}, {}, true, 0.1, 1e-5, false));
  CASE(upsample, torch::upsample_bilinear2d(x, {6, 7}, false, 2.0, std::nullopt));
  CASE(pad, torch::pad(x, {1, 1}, "constant", 2.0));
  CASE(equal, torch::equal(x, y));
  CASE(allclose, torch::allclose(x, y, 10.0, 1.0));
  CASE(result_type, c10::str(torch::result_type(x, 1.5)));
}
