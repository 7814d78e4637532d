// Every way of naming a kernel, each with a kernel of its own, so that each is a first use.
// Each function fills the first element of a tensor of ints on the GPU.
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAException.h>
#include <cooperative_groups.h>
#include <torch/extension.h>

#include <cub/cub.cuh>

namespace {

template <int N>
__global__ void put(int* out) {
  *out = N;
}

__global__ void overloaded(int* out) { *out = 1; }
__global__ void overloaded(int* out, int value) { *out = value; }

__global__ void whole_grid(int* out) {
  atomicAdd(out, 1);
  cooperative_groups::this_grid().sync();
}

__global__ void count_cluster(int* out) {
#if __CUDA_ARCH__ >= 900
  *out = static_cast<int>(cooperative_groups::this_cluster().num_blocks());
#endif
}

__global__ void much_shared(int* out) {
  extern __shared__ int shared[];
  shared[15000] = 7;
  __syncthreads();
  *out = shared[15000];
}

template <class Function>
__global__ void call(Function function) {
  function();
}

__global__ void with_literals(int* out) {
  assert(*out == 0);
  *out = static_cast<int>(100 * sinf(1e9F + static_cast<float>(*out)));
}

int* start(const torch::Tensor& x) { return x.data_ptr<int>(); }

template <int N>
void* address() {
  return reinterpret_cast<void*>(put<N>);
}

template <class Change>
void run_graph(const Change& change) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  C10_CUDA_CHECK(cudaGraphCreate(&graph, 0));
  change(graph, ready);
  if (ready == nullptr) {
    C10_CUDA_CHECK(cudaGraphInstantiate(&ready, graph, 0));
  }
  C10_CUDA_CHECK(cudaGraphLaunch(ready, nullptr));
  C10_CUDA_CHECK(cudaDeviceSynchronize());
}

cudaGraphNode_t add_node(cudaGraph_t graph, void* kernel, void** arguments) {
  const cudaKernelNodeParams parameters = {kernel, dim3(1), dim3(1), 0, arguments, nullptr};
  cudaGraphNode_t node = nullptr;
  C10_CUDA_CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  return node;
}

void by_lambdas(const torch::Tensor& x) {
  int* out = start(x);
  call<<<1, 1>>>([=] __device__() { *out = 3; });
  call<<<1, 1>>>([=] __device__() { *out *= 5; });
}

}  // namespace

extern "C" __global__ void plain_name(int* out) { *out = 2; }

void launches(pybind11::module& m) {
  m.def("chevrons", [](torch::Tensor x) { put<10><<<1, 1>>>(start(x)); });
  m.def("on_current_stream",
        [](torch::Tensor x) { put<11><<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>(start(x)); });
  m.def("overloads", [](torch::Tensor x) {
    overloaded<<<1, 1>>>(start(x));
    overloaded<<<1, 1>>>(start(x), 12);
  });
  m.def("c_name", [](torch::Tensor x) { plain_name<<<1, 1>>>(start(x)); });
  m.def("lambdas", by_lambdas);
  m.def("literals", [](torch::Tensor x) { with_literals<<<1, 1>>>(start(x)); });
  m.def("launch_kernel", [](torch::Tensor x) {
    int* out = start(x);
    void* arguments[] = {&out};
    C10_CUDA_CHECK(cudaLaunchKernel(address<13>(), 1, 1, arguments, 0, nullptr));
  });
  m.def("cooperative", [](torch::Tensor x) {
    int* out = start(x);
    void* arguments[] = {&out};
    C10_CUDA_CHECK(cudaLaunchCooperativeKernel(whole_grid, 4, 2, arguments));
  });
  m.def("cluster", [](torch::Tensor x) {
    cudaLaunchAttribute size = {cudaLaunchAttributeClusterDimension};
    size.val.clusterDim = {2, 1, 1};
    const cudaLaunchConfig_t config = {dim3(2), dim3(1), 0, nullptr, &size, 1};
    C10_CUDA_CHECK(cudaLaunchKernelEx(&config, count_cluster, start(x)));
  });
  m.def("library", [](torch::Tensor x) {
    const torch::Tensor ones = torch::ones({5000}, x.options());
    size_t bytes = 0;
    C10_CUDA_CHECK(cub::DeviceReduce::Sum(nullptr, bytes, start(ones), start(x), 5000));
    const torch::Tensor room = torch::empty({static_cast<int64_t>(bytes)}, x.options());
    C10_CUDA_CHECK(cub::DeviceReduce::Sum(start(room), bytes, start(ones), start(x), 5000));
  });
}

void questions(pybind11::module& m) {
  m.def("set_attribute", [](torch::Tensor x) {
    C10_CUDA_CHECK(
        cudaFuncSetAttribute(much_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 64000));
    much_shared<<<1, 1, 64000>>>(start(x));
  });
  m.def("get_attributes", [](torch::Tensor x) {
    cudaFuncAttributes attributes = {};
    C10_CUDA_CHECK(cudaFuncGetAttributes(&attributes, put<20>));
    x.fill_(attributes.maxThreadsPerBlock);
  });
  m.def("occupancy", [](torch::Tensor x) {
    int blocks = 0;
    int threads = 0;
    C10_CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, put<21>, 1024, 0));
    x.fill_(blocks > 0 ? 1 : 0);
    C10_CUDA_CHECK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, put<22>));
    x.add_(threads > 0 ? 1 : 0);
  });
  m.def("handles", [](torch::Tensor x) {
    cudaFunction_t function = nullptr;
    cudaKernel_t kernel = nullptr;
    C10_CUDA_CHECK(cudaGetFuncBySymbol(&function, address<23>()));
    C10_CUDA_CHECK(cudaGetKernel(&kernel, address<24>()));
    x.fill_(function != nullptr && kernel != nullptr ? 1 : 0);
  });
}

void graphs(pybind11::module& m) {
  m.def("kernel_node", [](torch::Tensor x) {
    int* out = start(x);
    void* arguments[] = {&out};
    run_graph(
        [&](cudaGraph_t graph, cudaGraphExec_t&) { add_node(graph, address<30>(), arguments); });
  });
  m.def("changed_nodes", [](torch::Tensor x) {
    int* out = start(x);
    void* arguments[] = {&out};
    run_graph([&](cudaGraph_t graph, cudaGraphExec_t& ready) {
      const cudaGraphNode_t node = add_node(graph, address<30>(), arguments);
      cudaKernelNodeParams other = {address<31>(), dim3(1), dim3(1), 0, arguments, nullptr};
      C10_CUDA_CHECK(cudaGraphKernelNodeSetParams(node, &other));
      C10_CUDA_CHECK(cudaGraphInstantiate(&ready, graph, 0));
      other.func = address<32>();
      C10_CUDA_CHECK(cudaGraphExecKernelNodeSetParams(ready, node, &other));
    });
  });
#if CUDART_VERSION >= 13000
  m.def("any_node", [](torch::Tensor x) {
    int* out = start(x);
    void* arguments[] = {&out};
    run_graph([&](cudaGraph_t graph, cudaGraphExec_t&) {
      cudaGraphNodeParams parameters = {cudaGraphNodeTypeKernel};
      parameters.kernel.func = address<33>();
      parameters.kernel.gridDim = parameters.kernel.blockDim = dim3(1);
      parameters.kernel.kernelParams = arguments;
      cudaGraphNode_t node = nullptr;
      C10_CUDA_CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
    });
  });
#endif
}

void shared_state(pybind11::module& m);

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  launches(m);
  questions(m);
  graphs(m);
  shared_state(m);
}
