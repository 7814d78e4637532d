// Kernels that cannot be parted, beside one that can.
#include <c10/cuda/CUDAException.h>
#include <torch/extension.h>

namespace {

__device__ int total;
__constant__ int factor;
__managed__ int managed;

__device__ int& hidden() {
  static int count;
  return count;
}

__device__ int twice(int x) { return 2 * x; }
using Function = int (*)(int);

__global__ void add_to_total(int value) { total += value; }
__global__ void read_total(int* out) { *out = total; }
__global__ void read_factor(int* out) { *out = factor; }
__global__ void double_managed() { managed *= 2; }
__global__ void write_hidden() { hidden() = 44; }
__global__ void read_hidden(int* out) { *out = hidden(); }
__global__ void give_function(Function* place) { *place = twice; }
__global__ void call_function(const Function* place, int* out) { *out = (*place)(23); }
__global__ void alone(int* out) { *out = 47; }

}  // namespace

void shared_state(pybind11::module& m) {
  m.def("alone", [](torch::Tensor x) { alone<<<1, 1>>>(x.data_ptr<int>()); });
  m.def("device_variable", [](torch::Tensor x) {
    add_to_total<<<1, 1>>>(40);
    add_to_total<<<1, 1>>>(1);
    read_total<<<1, 1>>>(x.data_ptr<int>());
  });
  m.def("constant", [](torch::Tensor x) {
    const int value = 42;
    C10_CUDA_CHECK(cudaMemcpyToSymbol(factor, &value, sizeof(value)));
    read_factor<<<1, 1>>>(x.data_ptr<int>());
  });
  m.def("managed", [](torch::Tensor x) {
    managed = 24;
    double_managed<<<1, 1>>>();
    C10_CUDA_CHECK(cudaDeviceSynchronize());
    x.fill_(managed);
  });
  m.def("static_in_function", [](torch::Tensor x) {
    write_hidden<<<1, 1>>>();
    read_hidden<<<1, 1>>>(x.data_ptr<int>());
  });
  m.def("function_pointer", [](torch::Tensor x) {
    const torch::Tensor room = torch::zeros({2}, x.options());
    auto* place = static_cast<Function*>(room.data_ptr());
    give_function<<<1, 1>>>(place);
    call_function<<<1, 1>>>(place, x.data_ptr<int>());
  });
}
