"""Source for a torch of long ago builds with a notice, or is told its replacement at once."""

from pathlib import Path

import pytest
import torch

import torchwick
from helpers import (
    NVCC,
    build_value,
    compiled,
    logged,
    needs_gpu,
    needs_lean,
    needs_nvcc,
    value_source,
    write,
)
from torchwick._cli import main

pytestmark = needs_lean

OLD = """
double total(at::Tensor x) {
  AT_CHECK(!x.type().is_cuda(), "on a GPU");
  AT_CHECK(x.dim() < 2, "has ", x.dim(), " dimensions");
  if (x.dim() == 0) AT_INDEX_ERROR("no dimension");
  if (x.numel() == 1) AT_WARN("only one");
  return AT_DISPATCH_FLOATING_TYPES(x.contiguous().type(), "total", [&]() -> double {
    return x.data<scalar_t>()[0] + x.data<scalar_t>()[x.numel() - 1];
  });
}
"""
THC = """
#include <ATen/ATen.h>
#include <THC/THC.h>
#include <THC/THCDeviceUtils.cuh>
extern THCState* state;
__global__ void mark(int* x) { x[blockIdx.x] = 1; }
int64_t blocks(at::Tensor x, int count) {
  THArgCheck(count > 0, 2, "%d is too few", count);
  THCState* own = at::globalContext().lazyInitCUDA();
  const int grid = THCCeilDiv(count, 64);
  int* marks = static_cast<int*>(THCudaMalloc(own, grid * sizeof(int)));
  mark<<<grid, 1, 0, THCState_getCurrentStream(state)>>>(marks);
  THCudaCheck(cudaGetLastError());
  const int64_t total = at::from_blob(marks, {grid}, x.options().dtype(at::kInt)).sum().item<int64_t>();
  THCudaFree(own, marks);
  return total;
}
"""
NEEDS_FULL = "\nint uses() { return sizeof(at::TensorIterator); }\n"


def notices(messages):
    return [message for message in messages if "torch or CUDA has removed" in message]


@pytest.mark.parametrize("is_lean", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_removed_macros_and_dispatch_on_type_keep_their_meaning(is_lean):
    with logged() as messages:
        module = torchwick.load_inline("old", OLD + NEEDS_FULL * (not is_lean), functions="total")
    assert torchwick.build_info(module).headers == ("lean" if is_lean else "full")
    (notice,) = notices(messages)
    for replacement in ("TORCH_CHECK in place of AT_CHECK", "TORCH_WARN", "x.scalar_type()"):
        assert replacement in notice
    assert module.total(torch.arange(1.0, 4).double()) == 4
    with pytest.raises(RuntimeError, match="has 2 dimensions"):
        module.total(torch.ones(1, 1))
    with pytest.raises(IndexError, match="no dimension"):
        module.total(torch.tensor(1.0))
    with pytest.raises(NotImplementedError, match="\"total\" not implemented for 'Long'"):
        module.total(torch.arange(3))
    with pytest.warns(UserWarning, match="only one"):
        module.total(torch.ones(1))


@needs_nvcc
def test_cpp_source_finds_the_headers_that_cuda_13_moved():
    source = value_source("cuda::std::is_same_v<int, int> ? 5 : 0", "#include <cuda/std/utility>")
    with logged() as messages:
        assert build_value(write("k.cpp", source), with_cuda=True, headers="lean")[0] == 5
    has_moved = any(Path(NVCC).resolve().parents[1].glob("include/cccl"))
    assert ["cccl among its C++ flags" in each for each in notices(messages)] == [True] * has_moved


@needs_nvcc
@pytest.mark.slow
def test_what_an_older_thrust_and_cub_had_is_supplied():
    before = """#include <thrust/version.h>
        #include <cub/thread/thread_operators.cuh>
        int numbers[] = {1, 2, 4};"""
    expression = "cub::Max()(thrust::reduce(thrust::host, numbers, numbers + 3), 5)"
    with logged() as messages:
        torchwick.build("probe", other := write("other.cu", "namespace cuda {}"))
        assert build_value(other, write("k.cu", value_source(expression, before)))[0] == 7
    assert [Path(each).name for each in compiled(messages)].count("other.cu") == 1
    assert len([each for each in messages if "Thrust and CUB once gave" in each]) == 1
    assert main(["check", "k.cu"]) == 0


def test_a_factory_takes_the_names_that_torch_once_had_if_there_are_none():
    before = "#include <ATen/ATen.h>\nconst auto none = std::nullopt;"
    expression = """at::ones({2}, none, at::kLong, none, at::kCPU, none).sum().item<int>() * 10 +
        at::full({1}, 3, none, at::TensorOptions(at::kInt)).data_ptr<int>()[0]"""
    assert build_value(write("k.cpp", value_source(expression, before)), headers="lean")[0] == 23


def test_a_dispatch_macro_that_was_copied_from_torchs_takes_a_type_too():
    before = """
        #include <ATen/ATen.h>
        #define DISPATCH_GROUP(TYPE, NAME) static_cast<int>(::detail::scalar_type(TYPE))
        at::Tensor x() { return at::ones({1}, at::CPU(at::kFloat).toScalarType(at::kDouble)); }
    """
    expression = 'DISPATCH_GROUP(x().type(), "a") * 10 + DISPATCH_GROUP(at::kLong, "b")'
    with logged() as messages:
        assert (
            build_value(write("k.cpp", value_source(expression, before)), headers="lean")[0] == 74
        )
    assert "x.scalar_type()" in notices(messages)[0]


def test_source_that_copes_with_old_releases_itself_gets_no_notice():
    before = """
        #include <ATen/ATen.h>
        #ifndef TORCH_CHECK
        #define TORCH_CHECK AT_CHECK
        #endif
        #if __has_include(<THC/THC.h>)
        #error
        #endif
        #ifndef AT_WARN
        #define AT_WARN(x) 5
        #endif
        template <class T> T THCCeilDiv(T, T) { return 7; }
        void g(at::TensorOptions, int) {}
        void f(at::Tensor x) {
          AT_DISPATCH_ALL_TYPES(x.type().scalarType(), "f", [&] { g(x.type(), 1); });
        }
    """
    with logged() as messages:
        source = write("k.cpp", value_source("AT_WARN(1) + THCCeilDiv(1, 1)", before))
        assert build_value(source, headers="lean")[0] == 12
    assert notices(messages) == []


def load_thc(more="", **options):
    declaration = "int64_t blocks(at::Tensor x, int count);"
    return torchwick.load_inline("thc", declaration, THC + more, functions="blocks", **options)


@needs_nvcc
@pytest.mark.parametrize("more", ["", pytest.param(NEEDS_FULL, marks=pytest.mark.slow)])
def test_the_common_names_of_thc_build(more):
    if more and torch.version.cuda is None:
        pytest.skip("torch has no CUDA headers")
    with logged() as messages:
        module = load_thc(more)
    assert torchwick.build_info(module).headers == ("full" if more else "lean")
    assert "in place of THC/THC.h" in notices(messages)[0]
    with pytest.raises(RuntimeError, match=r"invalid argument 2: -1 is too few at \S+:\d+"):
        module.blocks(torch.ones(1), -1)


@needs_gpu
def test_the_common_names_of_thc_run():
    assert load_thc(arch="native").blocks(torch.ones(1, device="cuda"), 130) == 3


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("#include <THC/THCTensorMath.h>", "THC/THCTensorMath.h; use at::Tensor"),
        ("void f(THCudaLongTensor* x) {}", "THCudaLongTensor; use at::Tensor"),
        ("auto f(at::Tensor x) { return torch::linalg::inv(x); }", "use torch::linalg_NAME"),
        ("auto f(at::Tensor x) { return at::rfft(x, 2); }", "torch::rfft; use torch::fft::rfft"),
    ],
)
def test_what_has_no_certain_meaning_names_its_replacement_without_a_second_build(code, advice):
    with logged() as messages, pytest.raises(RuntimeError, match=advice):
        torchwick.load_inline("gone", code)
    assert not any("needs torch's own headers" in message for message in messages)
