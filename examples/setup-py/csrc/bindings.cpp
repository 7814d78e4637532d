#include <torch/extension.h>

torch::Tensor row_norms(const torch::Tensor& x);

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("row_norms", &row_norms); }

TORCH_LIBRARY(norms, m) { m.def("row_norms", &row_norms); }
