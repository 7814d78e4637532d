"""Lean against full, for the helpers of ATen/cuda and c10/cuda."""

import gc
import itertools

import pytest
import torch

import torchwick
from both_ways import FOLDER
from helpers import needs_gpu, needs_lean, needs_nvcc
from outcomes import outcome

pytestmark = [needs_lean, needs_nvcc, pytest.mark.xdist_group("gpu helpers")]

SOURCE = FOLDER / "helpers/kernels.cu"


def load(headers, folder):
    arch = "native" if torch.cuda.is_available() else "8.0"
    return torchwick.load(
        f"gpu_helpers_{headers}", SOURCE, build_directory=folder, headers=headers, arch=arch
    )


@pytest.fixture(scope="module")
def modules(shared_folder):
    return [load(headers, shared_folder) for headers in ("lean", "full")]


def same(modules, name, *arguments):
    lean, full = (outcome(getattr(module, name), *arguments) for module in modules)
    assert lean == full
    return lean


@pytest.mark.slow
@pytest.mark.skipif(torch.version.cuda is None, reason="torch has no CUDA headers")
def test_what_runs_on_the_host(modules):
    for shape in itertools.product((1, 2, 3), repeat=3):
        x = torch.ones(shape)
        for view, kept in itertools.product(
            (x, x.transpose(0, 1), x[:, :, :1], x[0, 0, 0], x[:0]), range(-2, 4)
        ):
            same(modules, "collapsed", view, kept)
    assert modules[0].collapsed(torch.ones(2, 3), -1)[:2] == [-1, 1]
    for dtype in (
        torch.uint8,
        torch.int16,
        torch.long,
        torch.bfloat16,
        torch.float8_e5m2,
        torch.complex128,
    ):
        assert "result" in same(modules, "library_type", torch.zeros(1, dtype=dtype))
    with pytest.raises(RuntimeError, match="Cannot convert ScalarType Bool to cudaDataType"):
        modules[0].library_type(torch.tensor(True))


@needs_gpu
def test_a_kernel_reads_through_a_tensor_info(modules):
    assert "result" in same(modules, "gather", torch.randn(70, 50, device="cuda")[::2].t())
    assert "error" in same(modules, "gather", torch.randn(2, 2))


@needs_gpu
@pytest.mark.parametrize("dtype", [torch.half, torch.bfloat16, torch.float32, torch.float64])
def test_fast_atomics_touch_only_their_own_elements(modules, dtype):
    for module, start, count, is_fast in itertools.product(modules, (1, 2), (4, 5), (False, True)):
        bins = torch.zeros(8, dtype=dtype, device="cuda")
        module.count_into(bins[start : start + count], is_fast)
        assert bins.tolist() == [100 // count * (start <= i < start + count) for i in range(8)]


@needs_gpu
@pytest.mark.parametrize("descending", [False, True])
def test_cub_sorts(modules, descending):
    keys = torch.randint(1000, (5000,), device="cuda")
    for module in modules:
        assert module.order_of(keys, descending).equal(
            keys.argsort(stable=True, descending=descending).int()
        )


@needs_gpu
@pytest.mark.parametrize("on_side_stream", [False, True])
def test_raw_memory_is_torchs(modules, on_side_stream):
    for module in modules:
        gc.collect()
        before = torch.cuda.memory_allocated()
        memory = module.allocated(4096, on_side_stream)
        assert torch.cuda.memory_allocated() == before + 4096
        (segment,) = [
            each
            for each in torch.cuda.memory_snapshot()
            if 0 <= memory.data_ptr() - each["address"] < each["total_size"]
        ]
        assert (segment["stream"] != 0) == on_side_stream
        del memory
        assert torch.cuda.memory_allocated() == before
        with pytest.raises(torch.OutOfMemoryError):
            module.allocated(1 << 45, on_side_stream)


@needs_gpu
def test_scratch_memory_and_streams(modules):
    x = torch.ones(3, device="cuda")
    for size in (0, 1000, 1 << 45):
        assert "result" in same(modules, "scratch", size, x)
    assert modules[0].scratch(1 << 45, x) == "out of memory"
    assert "result" in same(modules, "streams")
    assert ["result" in same(modules, "events", misuse) for misuse in range(3)] == [
        True,
        False,
        False,
    ]


@needs_gpu
def test_capture_is_seen(modules):
    assert "None" in same(modules, "capture_status", True)["result"][1]
    x = torch.ones(3, device="cuda")
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        x += 1
        assert "Active" in same(modules, "capture_status", False)["result"][1]
        assert "error" in same(modules, "capture_status", True)


@needs_gpu
def test_handles_follow_the_current_stream(modules):
    with torch.cuda.stream(torch.cuda.Stream()):
        assert all(modules[0].handles_have_the_stream())
        same(modules, "handles_have_the_stream")
