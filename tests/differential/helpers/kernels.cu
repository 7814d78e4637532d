// The helpers of ATen/cuda and c10/cuda; test_gpu_helpers.py compares its two builds.
#include <ATen/ATen.h>
#include <ATen/cuda/CUDADataType.h>
#include <ATen/cuda/CUDAUtils.h>
#include <ATen/cuda/EmptyTensor.h>
#include <ATen/cuda/Exceptions.h>
#include <ATen/cuda/cub.h>
#include <c10/core/Event.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAMathCompat.h>
#include <torch/extension.h>

#include <ATen/cuda/CUDAApplyUtils.cuh>
#include <ATen/cuda/CUDAGraphsUtils.cuh>
#include <ATen/native/cuda/KernelUtils.cuh>
#if __has_include(<cudnn.h>)
#include <ATen/cudnn/Handle.h>
#endif

using torch::Tensor;
namespace allocator = c10::cuda::CUDACachingAllocator;
using Info = at::cuda::detail::TensorInfo<float, int64_t>;

// These two need no GPU.
std::vector<int64_t> collapsed(const Tensor& x, int kept) {
  Info info = at::cuda::detail::getTensorInfo<float, int64_t>(x);
  std::vector<int64_t> facts = {info.collapseDims(kept), info.isContiguous(), sizeof(info)};
  facts.insert(facts.end(), info.sizes, info.sizes + info.dims);
  facts.insert(facts.end(), info.strides, info.strides + info.dims);
  for (int64_t i = 0; i < x.numel(); ++i) {
    facts.push_back(at::cuda::detail::IndexToOffset<float, int64_t, -1>::get(i, info));
  }
  return facts;
}

std::pair<int, int> library_type(const Tensor& x) {
  return {at::cuda::ScalarTypeToCudaDataType(x.scalar_type()),
          at::cuda::getCudaDataType<at::Half>()};
}

__global__ void gather_kernel(Info info, float* out, int count) {
  namespace math = c10::cuda::compat;
  if (const int i = (blockIdx.x * blockDim.x) + threadIdx.x; i < count) {
    const float x = info.data[at::cuda::detail::IndexToOffset<float, int64_t, 2>::get(i, info)];
    out[i] =
        math::max(math::tanh(x), math::rsqrt(math::abs(x))) + math::normcdf(x) + math::pow(2.0F, x);
  }
}

Tensor gather(const Tensor& x) {
  TORCH_CHECK(at::cuda::check_device({x}), "on another device");
  C10_CUDA_CHECK(c10::cuda::MaybeSetDevice(x.get_device()));
  Tensor out = at::detail::empty_cuda(x.sizes(), x.options());
  dim3 grid;
  TORCH_CHECK(at::cuda::getApplyGrid(x.numel(), grid, x.get_device()));
  TORCH_CHECK_EQ(grid.x, at::cuda::ATenCeilDiv<int64_t>(x.numel(), 512));
  const cudaStream_t stream = at::cuda::getCurrentCUDAStream();
  gather_kernel<<<grid, at::cuda::getApplyBlock(), 0, stream>>>(
      at::cuda::detail::getTensorInfo<float, int64_t>(x), out.data_ptr<float>(), x.numel());
  C10_CUDA_CHECK_WARN(cudaGetLastError());
  at::cuda::stream_synchronize(stream);
  return out;
}

template <class T>
__global__ void count_kernel(T* bins, int count, bool is_fast) {
  at::native::fastAtomicAdd(bins, static_cast<int>(threadIdx.x) % count, count, T(1), is_fast);
}

void count_into(const Tensor& bins, bool is_fast) {
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, bins.scalar_type(), "count", [&] {
    count_kernel<<<1, 100, 0, at::cuda::getCurrentCUDAStream()>>>(bins.data_ptr<scalar_t>(),
                                                                  bins.numel(), is_fast);
  });
}

Tensor order_of(const Tensor& keys, bool descending) {
  const Tensor places = at::arange(keys.numel(), keys.options().dtype(at::kInt));
  Tensor order = at::empty_like(places);
  at::cuda::cub::radix_sort_pairs<int64_t, int32_t>(
      keys.data_ptr<int64_t>(), nullptr, places.data_ptr<int32_t>(), order.data_ptr<int32_t>(),
      keys.numel(), descending, 0, at::cuda::cub::get_num_bits(1000));
  return order;
}

Tensor allocated(int64_t bytes, bool on_side_stream) {
  void* memory = on_side_stream
                     ? allocator::raw_alloc_with_stream(bytes, at::cuda::getStreamFromPool())
                     : allocator::raw_alloc(bytes);
  return torch::from_blob(memory, {bytes}, allocator::raw_delete,
                          at::device(at::kCUDA).dtype(at::kByte));
}

std::string scratch(int64_t bytes, const Tensor& x) {
  try {
    const at::DataPtr memory = allocator::get()->allocate(bytes);
    const at::cuda::CUDAStream side = at::cuda::getStreamFromPool();
    allocator::recordStream(memory, side);
    allocator::recordStream(x.storage().data_ptr(), side);
    return c10::str(memory.device(), memory != nullptr);
  } catch (const c10::OutOfMemoryError&) {
    allocator::emptyCache();
    return "out of memory";
  }
}

std::string streams() {
  const at::cuda::CUDAStream first = at::cuda::getCurrentCUDAStream();
  const at::cuda::CUDAStream side = at::cuda::getStreamFromPool(true);
  std::string facts =
      c10::str(at::cuda::CUDAStream(side.unwrap()).stream() == side.stream(), side.priority());
  at::cuda::OptionalCUDAStreamGuard guard(side.unwrap());
  facts += c10::str(at::cuda::getCurrentCUDAStream() == side);
  guard.reset_stream(at::cuda::getStreamFromPool());
  guard.reset();
  return c10::str(facts, at::cuda::getCurrentCUDAStream() == first);
}

std::string events(int misuse) {
  const at::cuda::CUDAStream side = at::cuda::getStreamFromPool();
  c10::Event plain(misuse == 1 ? at::kCPU : at::kCUDA);
  c10::Event timed(at::kCUDA, c10::EventFlag::BACKEND_DEFAULT);
  const std::string before =
      c10::str(plain.query(), plain.was_marked_for_recording(), plain.device());
  plain.record(side);
  timed.recordOnce(side);
  const c10::Event moved = std::move(plain);
  at::cuda::getCurrentCUDAStream().unwrap().wait(moved);
  timed.synchronize();
  return c10::str(before, moved.query(), moved.device(),
                  timed.elapsedTime(misuse == 2 ? moved : timed));
}

std::string capture_status(bool insists) {
  if (insists) {
    at::cuda::assertNotCapturing("Cannot insist");
  }
  return c10::str(at::cuda::currentStreamCaptureStatus());
}

std::vector<bool> handles_have_the_stream() {
  const cudaStream_t current = at::cuda::getCurrentCUDAStream();
  cudaStream_t stream = nullptr;
  TORCH_CUDASPARSE_CHECK(cusparseGetStream(at::cuda::getCurrentCUDASparseHandle(), &stream));
  std::vector<bool> answers = {stream == current};
#if __has_include(<cudnn.h>)
  AT_CUDNN_CHECK(cudnnGetStream(at::native::getCudnnHandle(), &stream));
  answers.push_back(stream == current);
#endif
  return answers;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("collapsed", collapsed);
  m.def("library_type", library_type);
  m.def("gather", gather);
  m.def("count_into", count_into);
  m.def("order_of", order_of);
  m.def("allocated", allocated);
  m.def("scratch", scratch);
  m.def("streams", streams);
  m.def("events", events);
  m.def("capture_status", capture_status);
  m.def("handles_have_the_stream", handles_have_the_stream);
}
