// Atomics, warps, element types, Philox, events and properties on the GPU. kernels.cu includes
// this.
#pragma once

#include <ATen/AccumulateType.h>
#include <ATen/Dispatch_v2.h>
#include <ATen/cuda/CUDAEvent.h>
#include <ATen/cuda/CUDAGeneratorImpl.h>
#include <ATen/cuda/detail/KernelUtils.h>

#include <ATen/cuda/Atomic.cuh>
#include <ATen/cuda/CUDAGraphsUtils.cuh>
#include <ATen/cuda/DeviceUtils.cuh>
#include <ATen/cuda/NumericLimits.cuh>
#include <ATen/cuda/detail/IndexUtils.cuh>

// Rows 0 to 4 of `out` are each changed by one kind of atomic, with x and then with y.
template <class T>
C10_LAUNCH_BOUNDS_2(1024, 4)
__global__ void family_atomics(const T* x, const T* y, T* out, int count) {
  CUDA_KERNEL_LOOP(i, count) {
    CUDA_KERNEL_ASSERT(i >= 0);
    for (const T value : {x[i], y[i]}) {
      atomicAdd(out + i, value);
      gpuAtomicAddNoReturn(out + count + i, value);
      gpuAtomicMul(out + (2 * count) + i, value);
      gpuAtomicMax(out + (3 * count) + i, value);
      gpuAtomicMin(out + (4 * count) + i, value);
    }
  }
}

// Every thread contends for the same few elements.
template <class T>
__global__ void family_contention(T* out) {
  gpuAtomicAdd(out + (threadIdx.x % 3), T(1));
}

template <class T>
__global__ void family_warp(const T* x, T* out) {
  using Wide = at::acc_type<T, true>;
  const T value = doLdg(x + threadIdx.x);
  Wide total = WARP_SHFL_DOWN(value, 1);
  total += WARP_SHFL_XOR<Wide>(value, 3) + WARP_SHFL_UP<Wide>(value, 2) + WARP_SHFL<Wide>(value, 5);
  WARP_SYNC();
  out[threadIdx.x] = total + __popc(WARP_BALLOT(value > 0) & ACTIVE_MASK()) + C10_WARP_SIZE;
  out[32] = at::numeric_limits<T>::lower_bound();
  out[33] = at::numeric_limits<T>::max();
}

template <class T>
__global__ void family_complex(const T* x, const T* y, T* out, int count) {
  CUDA_KERNEL_LOOP(i, count) {
    const T a = x[i];
    const T b = y[i];
    const T results[] = {a + b,
                         a * b,
                         a / b,
                         2 - a,
                         std::exp(a),
                         std::sqrt(b),
                         std::pow(a, b),
                         std::tanh(a),
                         T(std::abs(a), std::arg(b)),
                         WARP_SHFL_DOWN(a, 0)};
    for (int row = 0; row < 10; ++row) {
      gpuAtomicAdd(out + (row * count) + i, results[row]);
    }
  }
}

template <class T>
__global__ void family_float8(const float* x, T* narrow, float* wide, int count) {
  CUDA_KERNEL_LOOP(i, count) {
    narrow[i] = x[i];
    wide[i] = narrow[i];
  }
}

__global__ void family_philox(at::PhiloxCudaState state, int64_t* out) {
  const auto [seed, offset] = at::cuda::philox::unpack(state);
  out[0] = static_cast<int64_t>(seed);
  out[1] = static_cast<int64_t>(offset);
}

#define LAUNCH(kernel, count) \
  kernel<<<at::cuda::detail::GET_BLOCKS(count, 32), 32, 0, at::cuda::getCurrentCUDAStream()>>>

inline void define_device_code(py::module_& m) {
  m.def("atomics", [](const Tensor& x, const Tensor& y) {
    Tensor out = at::ones({5, x.numel()}, x.options());
    AT_DISPATCH_ALL_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "atomics", [&] {
      LAUNCH(family_atomics, x.numel() / 2)(x.data_ptr<scalar_t>(), y.data_ptr<scalar_t>(),
                                            out.data_ptr<scalar_t>(), x.numel());
      LAUNCH(family_contention, 96)(out.data_ptr<scalar_t>());
    });
    return out;
  });
  m.def("warp", [](const Tensor& x) {
    Tensor out = at::empty({34}, x.options());
    AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "warp", [&] {
      LAUNCH(family_warp, 32)(x.data_ptr<scalar_t>(), out.data_ptr<scalar_t>());
    });
    return out;
  });
  m.def("complex", [](const Tensor& x, const Tensor& y) {
    Tensor out = at::zeros({10, x.numel()}, x.options());
    AT_DISPATCH_COMPLEX_TYPES(x.scalar_type(), "complex", [&] {
      LAUNCH(family_complex, x.numel())(x.data_ptr<scalar_t>(), y.data_ptr<scalar_t>(),
                                        out.data_ptr<scalar_t>(), x.numel());
    });
    return out;
  });
  m.def("float8", [](const Tensor& x, at::ScalarType type) {
    Tensor narrow = at::empty_like(x, type);
    Tensor wide = at::empty_like(x);
    AT_DISPATCH_V2(type, "float8", AT_WRAP([&] {
                     LAUNCH(family_float8, x.numel())(x.data_ptr<float>(),
                                                      narrow.data_ptr<scalar_t>(),
                                                      wide.data_ptr<float>(), x.numel());
                   }),
                   AT_EXPAND(AT_FLOAT8_TYPES));
    return std::pair(narrow.view(at::kByte), wide);
  });
  m.def("philox", [](const std::optional<at::Generator>& given) {
    auto* generator = at::get_generator_or_default<at::CUDAGeneratorImpl>(
        given, at::cuda::detail::getDefaultCUDAGenerator());
    Tensor out = at::empty({2}, at::device(at::kCUDA).dtype(at::kLong));
    const std::lock_guard<std::mutex> lock(generator->mutex_);
    LAUNCH(family_philox, 1)(generator->philox_cuda_state(7), out.data_ptr<int64_t>());
    return out;
  });
}

inline void define_host_code(py::module_& m) {
  m.def("own_generator", [] {
    at::Generator generator = at::cuda::detail::createCUDAGenerator();
    generator.set_current_seed(3);
    generator.set_offset(8);
    const auto inputs =
        at::check_generator<at::CUDAGeneratorImpl>(generator)->philox_engine_inputs(4);
    const Tensor drawn = at::rand({2}, generator, at::kCUDA);
    return std::tuple(inputs, drawn, generator.get_offset());
  });
  m.def("properties", [](const Tensor& x) {
    const c10::DeviceGuard guard(x.device());
    const cudaDeviceProp* properties = at::cuda::getCurrentDeviceProperties();
    torch::cuda::synchronize();
    c10::cuda::set_device(0);
    c10::cuda::device_synchronize();
    return c10::str(properties->name, properties->major, " ",
                    at::cuda::getDeviceProperties(0)->multiProcessorCount, " ",
                    at::cuda::warp_size(), " ", at::cuda::getNumGPUs(), +c10::cuda::device_count(),
                    at::cuda::is_available(), at::cuda::detail::canUse32BitIndexMath(x),
                    at::cuda::detail::canUse32BitIndexMath(x, 1),
                    at::cuda::getCurrentCUDABlasLtHandle() != nullptr,
                    torch::from_blob(x.data_ptr(), {1}, x.options()),
                    torch::from_blob(x.data_ptr(), {1}, at::kCUDA).device());
  });
  m.def("events", [](const Tensor& x, bool timed) {
    const at::cuda::CUDAStream side =
        at::cuda::getStreamFromExternal(at::cuda::getStreamFromPool(), 0);
    at::cuda::CUDAEvent start(cudaEventDefault);
    at::cuda::CUDAEvent end = timed ? at::cuda::CUDAEvent(cudaEventDefault) : at::cuda::CUDAEvent();
    const bool fresh = end.query() && !end.isCreated();
    start.record();
    start.block(side);
    const at::cuda::CUDAStreamGuard guard(side);
    x.record_stream(side);
    const Tensor y = x * 2;
    end.recordOnce(side);
    end.synchronize();
    return std::tuple(y, fresh, side.query(), start.elapsed_time(end) >= 0, +end.device_index());
  });
  m.def("blas_failure", [] { TORCH_CUDABLAS_CHECK(cublasSetStream(nullptr, nullptr)); });
}

TORCH_LIBRARY_FRAGMENT(TORCH_EXTENSION_NAME, m) {
  m.def("row_sum(Tensor x) -> Tensor");
  m.impl("row_sum", torch::kCUDA, row_sum);
}
