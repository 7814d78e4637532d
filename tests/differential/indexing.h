// torch::indexing, and the operators that take lists of indices.
#pragma once

inline void define_indexing(py::module_& m) {
  using namespace torch::indexing;
  CASE(index_int, x.index({-1}));
  CASE(index_far, x.index({0, 99}));
  CASE(index_slices, x.index({Slice(1, None), Slice(None, -1, 2)}));
  CASE(index_whole, x.index({Slice()}));
  CASE(index_ellipsis, x.index({Ellipsis, None, Slice(0, x.size(-1))}));
  CASE(index_dots, x.index({"...", 0}));
  CASE(index_bad_dots, x.index({"..", 0}));
  CASE(index_zero_step, x.index({Slice(0, 1, 0)}));
  CASE(index_backwards, x.index({Slice(None, None, -1)}));
  CASE(index_bool, x.index({true, false}));
  CASE(index_mask, x.index({y != 0}));
  CASE(index_tensors, x.index({torch::tensor({0, 2}), torch::tensor({1, -1})}));
  CASE(index_vector, x.index(std::vector<TensorIndex>{0, Slice(1, 3)}));
  CASE(index_put_number, Tensor(x.index_put_({Slice(0, 2), 1}, 2.5)));
  CASE(index_put_tensor, Tensor(x.index_put_({0}, y.index({1}))));
  CASE(index_put_mask, Tensor(x.index_put_({x != 0}, 1)));
  CASE(index_accumulate, x.index_put({torch::tensor({0, 0})}, y.index({0}), true));
  STEPS(index_list, c10::List<std::optional<Tensor>> indices; const auto same = indices;
        indices.push_back(std::nullopt); indices.emplace_back(torch::tensor({1, 0}));
        return at::index(x, same));
  CASE(pad_constant, torch::nn::functional::pad(x, torch::nn::functional::PadFuncOptions({0, 3})));
  CASE(pad_value,
       torch::nn::functional::pad(x, torch::nn::functional::PadFuncOptions({1, 0}).value(2)));
  CASE(pad_reflect, torch::nn::functional::pad(
                        x, torch::nn::functional::PadFuncOptions({1, 1}).mode(torch::kReflect)));
  CASE(pad_circular, torch::nn::functional::pad(
                         x, torch::nn::functional::PadFuncOptions({1, 1}).mode(torch::kCircular)));
}

// Operators with the less common kinds of argument and result.
inline void define_rare_operators(py::module_& m) {
  CASE(private_operator, at::_softmax(x, -1, false));
  CASE(outputs_last, Tensor(at::add_outf(x, x, 2, y)));
  CASE(mask_argument,
       at::native_layer_norm_backward(y, x, {4}, x.mean(-1, true), x.std(-1, true, true), y[0],
                                      y[0], {true, false, true}));
  CASE(mixed_results, at::histogramdd(x, {2, 2, 2, 2}));
  CASE(numbers_as_results, at::_choose_qparams_per_tensor(x));
  CASE(list_in_place, (at::_foreach_mul_({x, y}, 2), x));
  STEPS(bit_assignments, x &= y; x |= y; x ^= y; return x);
}
