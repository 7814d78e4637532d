"""CUDA builds, run on a GPU."""

from pathlib import Path

import pytest
import torch

import torchwick
from device_code import kernels_in
from helpers import NVCC, logged, needs_gpu, needs_lean, run_python
from outcomes import outcome

pytestmark = [needs_lean, needs_gpu, pytest.mark.xdist_group("gpu")]

SOURCE = Path(__file__).parent / "differential" / "kernels.cu"
FILL = """
__global__ void fill_kernel(float* x) { x[threadIdx.x] = threadIdx.x; }
void fill(torch::Tensor x, int threads) { fill_kernel<<<1, threads>>>(x.data_ptr<float>()); }
"""
DECLARATION = "void fill(torch::Tensor x, int threads);"


@pytest.fixture(scope="module")
def kernels(shared_folder):
    return [
        torchwick.load(
            f"kernels_{headers}",
            SOURCE,
            build_directory=shared_folder,
            headers=headers,
            arch="native",
        )
        for headers in ("lean", "full")
    ]


def assert_same(kernels, name, *arguments):
    lean, full = (outcome(getattr(module, name), *arguments) for module in kernels)
    assert lean == full
    return lean


@pytest.mark.parametrize(
    "dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.int32]
)
def test_kernels_give_the_same_bits(kernels, dtype):
    x = (torch.randn(37, 50, device="cuda") * 9).to(dtype).t()
    assert ("error" in assert_same(kernels, "scale", x)) == (dtype == torch.int32)
    assert_same(kernels, "scale", x, 0.3, torch.ones(37, device="cuda", requires_grad=True))
    assert_same(kernels, "row_sum", x)


def test_kernels_match_torch(kernels):
    x, y = torch.randn(2, 20, 20, device="cuda")
    torch.testing.assert_close(kernels[0].scale(x, 2.0), -2 * x + x * x + x / 3)
    torch.testing.assert_close(kernels[0].row_sum(x), x.sum(1))
    torch.testing.assert_close(kernels[0].product(x, y), x @ y)


def test_device_code_is_the_same(kernels):
    lean, full = (kernels_in(module.__file__, NVCC) for module in kernels)
    assert len(lean) == 7
    assert lean == full


def test_streams_guards_and_moves(kernels):
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        assert kernels[0].current_stream() == stream.cuda_stream
    assert_same(kernels, "guarded_stream")
    assert_same(kernels, "moved", torch.ones(2))
    assert_same(kernels, "guard_device", 0)
    assert_same(kernels, "guard_device", 100)
    assert_same(kernels, "scale", torch.ones(2))
    assert_same(kernels, "row_sum", torch.ones(2, 2))


def test_a_cuda_graph_captures_the_kernel(kernels):
    x = torch.zeros(4, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out = kernels[0].scale(x, 0.0)
    x.fill_(3)
    graph.replay()
    assert out.tolist() == [10] * 4


def test_a_failed_launch_is_reported_as_in_a_full_build(kernels):
    assert "CUDA error" in assert_same(kernels, "launch_badly", True)["error"][1]
    reports = []
    for module in kernels:
        module.launch_badly(False)
        reports.append(outcome(lambda: torch.ones(1, device="cuda") + 1))
    assert "error" in reports[0]
    assert reports[0] == reports[1]


def test_the_default_architecture_is_this_gpus(monkeypatch):
    monkeypatch.delenv("TORCH_CUDA_ARCH_LIST")
    with logged() as messages:
        module = torchwick.load_inline("fill", DECLARATION, FILL, functions="fill")
    assert any("code=sm_{}{}".format(*torch.cuda.get_device_capability()) in m for m in messages)
    x = torch.zeros(3, device="cuda")
    module.fill(x, 3)
    assert x.tolist() == [0, 1, 2]


def test_a_binary_for_another_gpu_says_so():
    other = "7.5" if torch.cuda.get_device_capability() >= (8, 0) else "9.0"
    module = torchwick.load_inline("fill", DECLARATION, FILL, functions="fill", arch=other)
    with pytest.raises(
        RuntimeError, match=f"no kernel image.*built for sm_{other.replace('.', '')}"
    ):
        module.fill(torch.zeros(3, device="cuda"), 3)


def test_a_binary_opened_before_torch_runs_on_its_own_cuda_runtime():
    torchwick.build_inline("fill", DECLARATION, FILL, functions="fill", arch="native", output=".")
    code = """
        import fill, torch
        x = torch.zeros(3, device="cuda")
        fill.fill(x, 3)
        print(x.tolist())
        try:
            fill.fill(x, 5000)
        except RuntimeError as error:
            print(error)
    """
    assert run_python(code).startswith("[0.0, 1.0, 2.0]\nCUDA error: invalid")
