// torch::autograd's names for tensors and modes. Custom functions are in autograd_function.h.
#pragma once

#include <torchwick_lean/modes.h>
#include <torchwick_lean/tensor.h>

#include <vector>

namespace torch::autograd {
inline namespace torchwick_v1 {

using Variable = at::Tensor;
using variable_list = std::vector<Variable>;
using tensor_list = std::vector<Variable>;
using at::AutoGradMode;
using at::GradMode;

}  // namespace torchwick_v1
}  // namespace torch::autograd
