"""Which CUDA runtime a lean binary calls, and who hears of its errors. No GPU is visible to these."""

import os
import shutil
from pathlib import Path

import pytest
import torch

import torchwick
from clusters import Apart
from cuda_runtimes import (
    TOOLKIT,
    TORCHS_CUDA,
    carries_runtime,
    needs_same_cuda,
    pretend_other_torch,
    pretend_toolkit_is_gone,
    stand_in_torch,
    toolkit_path,
)
from helpers import compiled, logged, needs, needs_lean, needs_nvcc, preload, run_python, write

pytestmark = [needs_lean, needs_nvcc]

SOURCE = """
__global__ void kernel() {}
extern "C" int allocate() { void* p; return cudaMalloc(&p, 4); }
int launch() { kernel<<<1, 1>>>(); return 1; }
int last_error() { return cudaGetLastError(); }
"""
CALLS = {
    "name": "calls",
    "cpp_sources": 'extern "C" int allocate(); int launch(), last_error();',
    "cuda_sources": SOURCE,
    "functions": ["allocate", "launch", "last_error"],
    "headers": "lean",
}
SMALL_KERNEL = """
__global__ void scale(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] * FACTOR;
}
torch::Tensor run(torch::Tensor x) {
  TORCH_CHECK(x.is_cuda(), "x must be on a GPU");
  auto y = torch::empty_like(x);
  scale<<<(x.numel() + 255) / 256, 256>>>(x.data_ptr<float>(), y.data_ptr<float>(), x.numel());
  return y;
}
"""


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture
def shared_cache(shared_folder, monkeypatch):
    monkeypatch.setenv("TORCHWICK_CACHE_DIR", str(shared_folder / "cuda_runtime"))


@pytest.fixture
def cached_binary(shared_cache):
    binary = Path(shutil.copy(torchwick.build_inline(**CALLS), "."))
    assert carries_runtime(binary) == (TORCHS_CUDA[0] != TOOLKIT[0])
    return binary


@pytest.fixture(params=["output", "cached"])
def binary(request, shared_folder):
    if request.param == "cached":
        return request.getfixturevalue("cached_binary")
    return torchwick.build_inline(**CALLS, build_directory=shared_folder, output=".")


@pytest.mark.parametrize("opening", ["import calls", "calls = ctypes.CDLL('./calls.so')"])
def test_torchs_runtime_is_shared_even_if_torch_is_imported_later(binary, opening):
    soname = f"libcudart.so.{(torch.version.cuda or '').split('.')[0]}"
    if soname.encode() + b"\0" not in binary.read_bytes():
        pytest.skip("torch is not for the toolkit's CUDA")
    code = f"""
        import ctypes, os
        {opening}
        import torch
        calls.allocate()
        # Without a driver every call fails alike, so this asks where the calls go.
        torchs = ctypes.CDLL({soname!r}, os.RTLD_NOLOAD)
        address = ctypes.cast(torchs.cudaMalloc, ctypes.c_void_p).value.to_bytes(8, "little")
        ranges = [l.split()[0].split("-") for l in open("/proc/self/maps") if "calls.so" in l and " rw" in l]
        print(any(address in ctypes.string_at(int(a, 16), int(b, 16) - int(a, 16)) for a, b in ranges))
    """
    assert run_python(code) == "True"


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_preloaded_hook_sees_the_calls(binary, is_shared):
    if not is_shared:
        pretend_other_torch(binary)
    hook = preload("hook.so", 'extern "C" int cudaMalloc(void**, unsigned long) { return 777; }')
    assert run_python("import calls; print(calls.allocate())", LD_PRELOAD=hook) == "777"


@pytest.mark.parametrize("is_shared", [True, False])
def test_an_error_that_the_source_can_see_is_not_raised(binary, is_shared):
    if not is_shared:
        pretend_other_torch(binary)
    code = "import calls; print(calls.allocate() != 0, calls.launch(), calls.last_error() != 0)"
    assert run_python(code) == "True 1 True"


@needs_same_cuda
def test_a_cached_binary_opens_the_toolkits_runtime_only_if_torch_has_none(cached_binary):
    code = """
        import ctypes
        print(ctypes.CDLL("./calls.so").allocate())
        print(*{l.split()[-1] for l in open("/proc/self/maps") if "libcudart" in l})
    """
    status, library = run_python(code, PYTHONPATH=stand_in_torch(None)).split()
    assert Path(library).samefile(toolkit_path(cached_binary))
    beside_torch = run_python(code).split()
    assert beside_torch[0] == status
    assert len(beside_torch) == 2 or TORCHS_CUDA < TOOLKIT


def test_a_runtime_that_is_loaded_but_not_torchs_is_not_taken_for_it(binary):
    """Only a binary that knows that torch cannot see its errors warns of them."""
    pretend_other_torch(binary)
    code = """
        import warnings, torch, calls
        with warnings.catch_warnings(record=True) as caught:
            calls.launch()
        print(*(each.message for each in caught))
    """
    assert "needs an NVIDIA GPU" in run_python(code)


@needs_same_cuda
def test_a_cached_binary_without_any_runtime_loads_and_names_the_cure(cached_binary):
    pretend_other_torch(cached_binary)
    pretend_toolkit_is_gone(cached_binary)
    code = """
        import calls
        for function in (calls.allocate, calls.launch):
            try:
                function()
            except RuntimeError as error:
                print("Build it again, with output=" in str(error))
    """
    assert run_python(code) == "True\nTrue"


@needs_same_cuda
def test_one_more_small_kernel_takes_under_200_kb(cache):
    def bytes_after(name, factor):
        source = SMALL_KERNEL.replace("FACTOR", factor)
        torchwick.load_inline(name, "torch::Tensor run(torch::Tensor x);", source, functions="run")
        return sum(path.stat().st_size for path in cache.rglob("*") if path.is_file())

    first = bytes_after("small", "2")
    # Under another name, no object is shared.
    assert bytes_after("other", "3") - first < 200_000


@needs_same_cuda
def test_only_a_binary_that_stays_in_the_cache_lacks_the_runtime(tmp_path):
    (result,) = torchwick.build_many([CALLS])
    assert not carries_runtime(result.path)
    with logged() as messages:
        assert carries_runtime(torchwick.build_inline(**CALLS, output="."))
    assert compiled(messages) == []
    assert Path(torchwick.load_inline(**CALLS).__file__) == result.path
    assert torchwick.build_inline(**CALLS) == result.path
    assert carries_runtime(torchwick.build_inline(**CALLS, build_directory=tmp_path / "own"))


def test_a_binary_that_carries_the_runtime_is_a_hit_for_load():
    torchwick.build_inline(**CALLS, output=".")
    assert torchwick.build_info(torchwick.load_inline(**CALLS)).cached


@needs_same_cuda
@pytest.mark.parametrize("cuda", [None, "11.8"])
def test_beside_another_torch(cached_binary, cuda):
    """A cached binary is a hit there, and a new one carries the runtime."""
    code = f"""
        import torchwick
        print(torchwick.build_info(torchwick.build_inline(**{CALLS})).cached)
        print(torchwick.build_inline(**{CALLS}, extra_ldflags="-lm"))
    """
    search = os.pathsep.join([str(stand_in_torch(cuda)), os.environ.get("PYTHONPATH", "")])
    cached, path = run_python(code, PYTHONPATH=search.rstrip(os.pathsep)).split()
    assert cached == "True"
    assert carries_runtime(path)


@needs_same_cuda
def test_a_workers_binary_relies_only_on_the_callers_torch(machine):
    def from_worker(**options):
        (result,) = torchwick.build_many([CALLS | options], Apart(machine))
        assert result.error is None
        return result.path

    assert carries_runtime(from_worker()) == (TORCHS_CUDA < TOOLKIT)
    assert carries_runtime(from_worker(output="."))


@needs_same_cuda
@pytest.mark.parametrize(
    "flag",
    [
        "-fuse-ld=bfd",
        pytest.param("-fuse-ld=lld", marks=needs("ld.lld")),
        pytest.param("-fuse-ld=mold", marks=needs("mold")),
        "-Wl,--warn-unresolved-symbols",
    ],
)
def test_a_function_that_the_source_does_not_name_is_called_too(shared_cache, flag):
    source = """
        #define PASTE(a, b) a##b
        int version() { int number = 0; PASTE(cu, daRuntimeGetVersion)(&number); return number; }
    """
    module = torchwick.load_inline(
        "unnamed", "int version();", source, functions="version", extra_ldflags=flag, headers="lean"
    )
    assert module.version() // 1000 == int(torch.version.cuda.split(".")[0])


@needs_same_cuda
def test_what_the_lean_headers_call_needs_no_static_runtime():
    source = """
        #include <ATen/cuda/CUDAContext.h>
        #include <ATen/cuda/CUDAEvent.h>
        int run() {
          at::cuda::CUDAEvent event(0);
          event.record();
          event.block(at::cuda::getCurrentCUDAStream());
          event.synchronize();
          C10_CUDA_KERNEL_LAUNCH_CHECK();
          return at::cuda::getCurrentDeviceProperties()->major + event.query() +
                 event.elapsed_time(event) + at::cuda::getCurrentCUDAStream().query();
        }
    """
    built = torchwick.build("calls", write("calls.cpp", source), with_cuda=True, headers="lean")
    assert not carries_runtime(built)
