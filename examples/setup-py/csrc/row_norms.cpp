#include <torch/extension.h>

#include <cmath>

torch::Tensor row_norms(const torch::Tensor& x) {
  TORCH_CHECK(x.dim() == 2 && x.is_cpu(), "row_norms takes a matrix on the CPU");
  torch::Tensor out = torch::empty({x.size(0)}, x.options());
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "row_norms", [&] {
    const auto rows = x.accessor<scalar_t, 2>();
    auto norms = out.accessor<scalar_t, 1>();
    for (int64_t i = 0; i < rows.size(0); ++i) {
      double sum = 0;
      for (int64_t j = 0; j < rows.size(1); ++j) {
        sum += rows[i][j] * rows[i][j];
      }
      norms[i] = static_cast<scalar_t>(std::sqrt(sum));
    }
  });
  return out;
}
