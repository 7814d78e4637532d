#include <torch/extension.h>

#include <cmath>

void softclip_cuda(const torch::Tensor& x, torch::Tensor& out, float limit);

torch::Tensor softclip(const torch::Tensor& input, float limit) {
  TORCH_CHECK_VALUE(limit > 0, "the limit must be positive, and it is ", limit);
  const torch::Tensor x = input.contiguous();
  torch::Tensor out = torch::empty_like(x);
#ifdef TORCHWICK_WITH_CUDA
  if (x.is_cuda()) {
    softclip_cuda(x, out, limit);
    return out;
  }
#endif
  TORCH_CHECK(x.is_cpu(), "this build of softclip does not run on ", x.device());
  const float* values = x.data_ptr<float>();
  float* results = out.data_ptr<float>();
  for (int64_t i = 0; i < x.numel(); ++i) {
    results[i] = limit * std::tanh(values[i] / limit);
  }
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("softclip", &softclip, py::arg("x"), py::arg("limit") = 1.0F);
}
