"""Real CUDA builds that need no GPU."""

import re
import subprocess
from pathlib import Path

import pytest
import torch

import torchwick
from helpers import (
    compiled,
    logged,
    needs,
    needs_lean,
    needs_nvcc,
    run_python,
    value_of,
    value_source,
    write,
)
from torchwick import _core

pytestmark = [needs_lean, needs_nvcc]

DECLARATION = "int launch();"
KERNEL = "__global__ void k() {{}}\nint launch() {{ k<<<1, 1>>>(); return {}; }}"


def test_a_cuda_binary_is_lean_and_only_the_changed_half_recompiles():
    for value, expected in ((1, ["cuda.cu", "main.cpp"]), (2, ["cuda.cu"]), (1, [])):
        with logged() as messages:
            binary = torchwick.build_inline(
                "k", DECLARATION, KERNEL.format(value), functions="launch", headers="lean"
            )
        assert compiled(messages) == expected
    assert _core.read_binary(str(binary))[0].gpu_targets == ["compute_80", "sm_80"]
    imports = subprocess.check_output(["nm", "-D", "--undefined-only", binary], text=True)
    assert not re.search(r"cuda|Py|c10|torch", imports)


@pytest.mark.slow
@needs("micromamba")
def test_bindings_and_classes_are_lean_with_cuda_12_1(monkeypatch):
    packages = ["cuda-version=12.1", "cuda-nvcc-impl", "cuda-cudart-static"]
    subprocess.run(
        ["micromamba", "create", "-qyp", "./cuda", "-c", "conda-forge", *packages], check=True
    )
    monkeypatch.setenv("CUDA_HOME", str(Path("cuda").resolve()))
    source = write(
        "k.cu",
        """#include <torch/extension.h>
        struct Box : torch::CustomClassHolder { int64_t n = 3; };
        struct Plain { int n() const noexcept { return 4; } };
        TORCH_LIBRARY(older_nvcc, m) {
          m.class_<Box>("Box").def(torch::init<>()).def_readonly("n", &Box::n);
        }
        PYBIND11_MODULE(k, m) {
          py::class_<Plain>(m, "Plain").def(py::init<>()).def("n", &Plain::n);
          m.def("f", [](const Plain& plain) { return plain.n(); });
        }""",
    )
    module = torchwick.load("k", source, headers="lean")
    assert module.f(module.Plain()) == module.Plain().n() == 4
    assert torch.classes.older_nvcc.Box().n == 3


def test_it_loads_without_a_gpu_and_refuses_at_the_first_launch():
    code = f"""
        import torchwick
        module = torchwick.load_inline("k", {DECLARATION!r}, {KERNEL.format(1)!r}, functions="launch")
        try:
            module.launch()
        except RuntimeError as error:
            print(error)
    """
    assert "This extension needs an NVIDIA GPU" in run_python(code, CUDA_VISIBLE_DEVICES="")


PRIVATE = """
namespace { __device__ int counter; __global__ void hidden() { ++counter; } }
static __global__ void also_hidden() {}
void NAME() { hidden<<<1, 1>>>(); also_hidden<<<1, 1>>>(); }
"""


@pytest.mark.parametrize(
    ("flags", "variable", "is_split"),
    [([], "", True), ([], "1", False), (["-DTEXT='a b'"], "", False), (["--keep"], "", False)],
)
def test_nvccs_steps_are_run_directly_only_when_they_are_understood(
    monkeypatch, flags, variable, is_split
):
    monkeypatch.setenv("TORCHWICK_PLAIN_NVCC", variable)
    sources = [write(f"{name}.cu", PRIVATE.replace("NAME", name)) for name in "ab"]
    with logged() as messages:
        torchwick.build("k", sources, extra_cuda_cflags=flags, arch="8.0;9.0", headers="lean")
    assert sum("/cicc " in message for message in messages) == (4 if is_split else 0)


def test_a_header_that_only_device_code_reads_is_tracked():
    source = write("k.cu", value_source(1, '#ifdef __CUDA_ARCH__\n#include "device.h"\n#endif'))
    for text, cached in (("", False), ("", True), ("// changed", False)):
        write("device.h", text)
        assert torchwick.build_info(torchwick.build("k", source)).cached == cached


COMMON = """
#include <ATen/ATen.h>
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAException.h>
#include <torch/script.h>
#include <torch/torch.h>

template <class T>
__global__ void k(torch::PackedTensorAccessor<T, 2, torch::RestrictPtrTraits, size_t> x) {
  assert(x.size(0) > 0);
  x[0][0] = std::max(std::min(1.0F, FLT_MAX), -INFINITY) * M_PI + std::sqrt(2.0F);
  printf("%f", __half2float(__float2half(1)) + __bfloat162float(__float2bfloat16(1)));
}

std::tuple<torch::Tensor, std::string> f(torch::Tensor x) {
  AT_ASSERT(x.type().is_cuda());
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "k", ([&] {
    k<scalar_t><<<1, 1>>>(x.packed_accessor<scalar_t, 2, torch::RestrictPtrTraits, size_t>());
  }));
  AT_CUDA_CHECK(cudaGetLastError());
  std::cout << x.sizes() << std::endl;
  if (!x.defined()) throw std::runtime_error("undefined");
  return std::make_tuple(torch::tensor({1, 2}, torch::device(torch::kCUDA).dtype(torch::kInt32)), "");
}
"""


@pytest.mark.parametrize("standard", ["c++17", "c++20"])
def test_what_kernels_commonly_use_is_lean(standard):
    binary = torchwick.build_inline(
        "k", "", COMMON, extra_cuda_cflags=[f"-std={standard}"], headers="lean"
    )
    assert torchwick.build_info(binary).headers == "lean"


def test_an_error_points_at_the_users_line():
    with pytest.raises(RuntimeError, match=r"(?s)cuda\.cu:2: .*oops.*cuda\.cu\(2\): error"):
        torchwick.build_inline("k", "", "\n__global__ void k() { oops(); }", headers="lean")


def test_awkward_paths_never_reach_nvccs_shell(tmp_path):
    folder = tmp_path / "a b'c\"d $(touch ran) `touch ran` #é,="
    source = write(folder / "k $x.cu", value_source("A + B", '#include "a.h"\n#include <b.h>'))
    write(folder / "a.h", "#define A 10")
    for value, cached in ((1, False), (2, False), (2, True)):
        write(folder / "inc/b.h", f"#define B {value}")
        binary = torchwick.build(
            "k",
            source,
            extra_include_paths=[folder / "inc"],
            build_directory=folder / "out",
            output=f"{value}.so",
        )
        assert (value_of(binary), torchwick.build_info(binary).cached) == (10 + value, cached)
    assert not list(tmp_path.rglob("ran"))


def test_a_full_cuda_build_links_the_shared_runtime():
    sources = [write("k.cu", value_source("cudaGetErrorName(cudaSuccess)[0]")), write("k.cpp", "")]
    binary = torchwick.build("k", sources, headers="full")
    assert value_of(binary) == ord("c")
    assert "libcudart.so" in subprocess.check_output(["readelf", "-d", binary], text=True)


def test_streams_guards_halves_and_cublas_are_lean():
    binary = torchwick.build(
        "kernels", Path(__file__).parent / "differential/kernels.cu", headers="lean"
    )
    assert _core.read_binary(str(binary))[0].cuda_major > 0
    if torch.version.cuda and not torch.cuda.is_available():
        with pytest.raises(RuntimeError, match="x is on cpu"):
            torchwick.load_library(binary).scale(torch.ones(1))
