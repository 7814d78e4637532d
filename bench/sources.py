"""The sources that both builders are given, as arguments of `load_inline`."""

from __future__ import annotations

from typing import Any

CPU: dict[str, Any] = {
    "name": "bench_cpu",
    "functions": ["add", "take_three"],
    "cpp_sources": """
torch::Tensor add(torch::Tensor x, torch::Tensor y) {
  TORCH_CHECK(x.is_contiguous() && y.is_contiguous(), "the inputs must be contiguous");
  auto out = torch::empty_like(x);
  const float* a = x.data_ptr<float>();
  const float* b = y.data_ptr<float>();
  float* c = out.data_ptr<float>();
  for (int64_t i = 0; i < x.numel(); ++i) c[i] = a[i] + b[i];
  return out;
}
void take_three(torch::Tensor x, torch::Tensor y, torch::Tensor z) {}
""",
}

OTHER_CPU: dict[str, Any] = CPU | {
    "name": "bench_other",
    "cpp_sources": """
torch::Tensor add(torch::Tensor x, torch::Tensor y) { return torch::stack({x, y}).sum(0); }
void take_three(torch::Tensor x, torch::Tensor y, torch::Tensor z) {}
""",
}

CUDA: dict[str, Any] = {
    "name": "bench_cuda",
    "functions": ["add"],
    "cpp_sources": "torch::Tensor add(torch::Tensor x, torch::Tensor y);",
    "cuda_sources": """
#include <torch/extension.h>
#include <cuda_runtime.h>

__global__ void add_kernel(const float* x, const float* y, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] + y[i];
}

torch::Tensor add(torch::Tensor x, torch::Tensor y) {
  TORCH_CHECK(x.is_cuda() && y.is_cuda(), "the inputs must be on a GPU");
  auto out = torch::empty_like(x);
  const int n = x.numel();
  add_kernel<<<(n + 255) / 256, 256>>>(
      x.data_ptr<float>(), y.data_ptr<float>(), out.data_ptr<float>(), n);
  return out;
}
""",
}

# The same work through tvm-ffi, whose functions are given their outputs.
TVM_CPU: dict[str, Any] = CPU | {
    "cpp_sources": """
using tvm::ffi::TensorView;
void add(TensorView x, TensorView y, TensorView out) {
  TVM_FFI_ICHECK(x.IsContiguous() && y.IsContiguous()) << "the inputs must be contiguous";
  const float* a = static_cast<float*>(x.data_ptr());
  const float* b = static_cast<float*>(y.data_ptr());
  float* c = static_cast<float*>(out.data_ptr());
  for (int64_t i = 0; i < x.numel(); ++i) c[i] = a[i] + b[i];
}
void take_three(TensorView x, TensorView y, TensorView z) {}
""",
}

TVM_CUDA: dict[str, Any] = {
    "name": "bench_cuda",
    "functions": ["add"],
    "cuda_sources": """
__global__ void add_kernel(const float* x, const float* y, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] + y[i];
}

void add(tvm::ffi::TensorView x, tvm::ffi::TensorView y, tvm::ffi::TensorView out) {
  TVM_FFI_ICHECK(x.device().device_type == kDLCUDA) << "the inputs must be on a GPU";
  const int n = x.numel();
  add_kernel<<<(n + 255) / 256, 256>>>(
      (float*)x.data_ptr(), (float*)y.data_ptr(), (float*)out.data_ptr(), n);
}
""",
}

TYPO: dict[str, Any] = CUDA | {
    "name": "bench_typo",
    "cuda_sources": CUDA["cuda_sources"].replace("empty_like", "epty_like"),
}

KERNEL: dict[str, Any] = {
    "kernel_name": "add",
    "kernel_source": """
extern "C" __global__ void add(const float* x, const float* y, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] + y[i];
}
""",
}

# The same work with no headers and no binding: the least that the compilers can take.
BARE_CPU = (
    "void add(const float* a, const float* b, float* c, long n) { while (n--) c[n] = a[n] + b[n]; }"
)
BARE_CUDA = """
__global__ void add_kernel(const float* x, const float* y, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] + y[i];
}
void add(const float* x, const float* y, float* out, int n) {
  add_kernel<<<(n + 255) / 256, 256>>>(x, y, out, n);
}
"""
