// Built with lean and with full headers; test_gpu.py compares results and device code.
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

using torch::Tensor;

template <class T>
__global__ void scale_kernel(const T* x, T* out, float factor, int count) {
  const int i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i < count) {
    const T value = __ldg(x + i);
    out[i] = (-value * factor) + (value * value) + (value / 3);
  }
}

template <class T>
__global__ void row_sum_kernel(
    const torch::PackedTensorAccessor32<T, 2, torch::RestrictPtrTraits> x,
    torch::PackedTensorAccessor64<T, 1> out) {
  T total = 0;
  for (int column = 0; column < x.size(1); ++column) {
    total += x[blockIdx.x][column];
  }
  out[blockIdx.x] = total;
}

Tensor scale(const Tensor& x, float factor, const std::optional<Tensor>& bias) {
  TORCH_CHECK(x.is_cuda(), "x is on ", x.device());
  const c10::cuda::OptionalCUDAGuard guard(at::device_of(x));
  const Tensor dense = x.contiguous();
  Tensor out = torch::empty_like(dense);
  const int count = static_cast<int>(x.numel());
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "scale", [&] {
    scale_kernel<<<(count + 127) / 128, 128, 0, at::cuda::getCurrentCUDAStream()>>>(
        dense.data_ptr<scalar_t>(), out.data_ptr<scalar_t>(), factor, count);
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return bias ? out + *bias : out;
}

Tensor row_sum(const Tensor& x) {
  const c10::cuda::CUDAGuard guard(x.device());
  Tensor out = torch::zeros({x.size(0)}, x.options());
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "row_sum", [&] {
    row_sum_kernel<scalar_t><<<x.size(0), 1, 0, c10::cuda::getCurrentCUDAStream().stream()>>>(
        x.packed_accessor32<scalar_t, 2, torch::RestrictPtrTraits>(),
        out.packed_accessor64<scalar_t, 1>());
  });
  return out;
}

Tensor product(const Tensor& a, const Tensor& b) {
  Tensor out = torch::empty({a.size(0), b.size(1)}, a.options());
  const float one = 1;
  const float zero = 0;
  cublasSgemm(at::cuda::getCurrentCUDABlasHandle(), CUBLAS_OP_N, CUBLAS_OP_N, b.size(1), a.size(0),
              a.size(1), &one, b.data_ptr<float>(), b.size(1), a.data_ptr<float>(), a.size(1),
              &zero, out.data_ptr<float>(), b.size(1));
  return out;
}

void launch_badly(bool check) {
  scale_kernel<float><<<1, 4096>>>(nullptr, nullptr, 0, 0);
  if (check) {
    C10_CUDA_KERNEL_LAUNCH_CHECK();
  }
}

int64_t current_stream() {
  return reinterpret_cast<int64_t>(at::cuda::getCurrentCUDAStream().stream());
}

std::vector<int64_t> guarded_stream() {
  const c10::cuda::CUDAStream pooled = c10::cuda::getStreamFromPool();
  std::vector<int64_t> facts = {c10::cuda::getCurrentCUDAStream() ==
                                c10::cuda::getDefaultCUDAStream()};
  {
    const c10::cuda::CUDAStreamGuard guard(pooled);
    facts.push_back(c10::cuda::getCurrentCUDAStream() == pooled);
    pooled.synchronize();
  }
  facts.push_back(c10::cuda::getCurrentCUDAStream() == pooled);
  facts.push_back(c10::cuda::current_device());
  return facts;
}

#include "kernel_families.cuh"

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  define_device_code(m);
  define_host_code(m);
  m.def("scale", scale, py::arg("x"), py::arg("factor") = 1.5, py::arg("bias") = py::none());
  m.def("row_sum", row_sum);
  m.def("product", product);
  m.def("launch_badly", launch_badly);
  m.def("current_stream", current_stream);
  m.def("guarded_stream", guarded_stream);
  m.def("guard_device",
        [](int index) { const c10::cuda::CUDAGuard guard(static_cast<c10::DeviceIndex>(index)); });
  m.def("moved", [](const Tensor& x) { return x.cuda().to(torch::kCPU).to(torch::kCUDA); });
}
