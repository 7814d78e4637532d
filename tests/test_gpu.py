"""CUDA builds, run on a GPU."""

import shutil
import textwrap
from pathlib import Path

import pytest
import torch

import torchwick
from both_ways import is_slow
from cuda_runtimes import carries_runtime, needs_same_cuda, pretend_other_torch
from device_code import kernels_in
from helpers import logged, needs_gpu, needs_lean, run_python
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
    lean, full = (kernels_in(module.__file__, without="family") for module in kernels)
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


HANDLES_ERRORS = """
bool can_allocate() { void* p; return cudaMalloc(&p, 1ULL << 50) == cudaSuccess; }
int last_error() { return cudaGetLastError(); }
"""


@pytest.fixture(params=[".", None], ids=["output", "cached"])
def output(request):
    return request.param


def use_before_torch(code, is_shared, output, source="", functions=()):
    binary = torchwick.build_inline(
        "fill",
        DECLARATION + "bool can_allocate(); int last_error();",
        FILL + source,
        functions=["fill", *functions],
        arch="native",
        output=output,
    )
    if output is None:
        binary = Path(shutil.copy(binary, "."))
    if not is_shared:
        pretend_other_torch(binary)
    return run_python(
        "import fill, torch, warnings\nx = torch.zeros(3, device='cuda')\n" + textwrap.dedent(code)
    )


def test_a_binary_opened_before_torch_leaves_a_failed_launch_to_torch(output):
    code = """
        fill.fill(x, 5000)
        try:
            x + 1
        except RuntimeError as error:
            print(error)
    """
    assert use_before_torch(code, True, output).startswith("CUDA error: invalid")


def test_a_binary_on_its_own_runtime_reports_only_the_launch_that_failed(output):
    code = """
        fill.can_allocate()
        fill.fill(x, 3)
        print(x.tolist())
        try:
            fill.fill(x, 5000)
        except RuntimeError as error:
            print(error)
    """
    source = HANDLES_ERRORS.split("\n")[1]
    printed = use_before_torch(code, False, output, source, ["can_allocate"])
    assert printed.startswith("[0.0, 1.0, 2.0]\nCUDA error: invalid")


@pytest.mark.parametrize("is_shared", [True, False])
def test_errors_are_left_for_source_that_reads_them(is_shared, output):
    code = """
        print(fill.can_allocate(), fill.last_error())
        with warnings.catch_warnings(record=True) as caught:
            fill.fill(x, 5000)
        print(len(caught), fill.last_error() != 0)
    """
    printed = use_before_torch(
        code, is_shared, output, HANDLES_ERRORS, ["can_allocate", "last_error"]
    )
    assert printed == f"False 2\n{int(not is_shared)} True"


@needs_same_cuda
def test_thrust_runs_without_a_static_runtime():
    source = """
        #include <thrust/execution_policy.h>
        #include <thrust/sort.h>
        void order(torch::Tensor x) {
          thrust::sort(thrust::device, x.data_ptr<int>(), x.data_ptr<int>() + x.numel());
        }
    """
    module = torchwick.load_inline(
        "order", "void order(torch::Tensor x);", source, functions="order", arch="native"
    )
    assert not carries_runtime(module.__file__)
    x = torch.randperm(10_000, device="cuda", dtype=torch.int32)
    module.order(x)
    assert x.tolist() == list(range(10_000))


@pytest.mark.parametrize(
    "dtype",
    [
        torch.uint8,
        torch.int8,
        torch.int16,
        torch.int32,
        torch.int64,
        torch.half,
        torch.bfloat16,
        torch.float32,
        torch.float64,
    ],
)
def test_atomics_and_warps(kernels, dtype):
    torch.manual_seed(0)
    x, y = (torch.randn(2, 67, device="cuda") * 9).to(dtype)
    if dtype.is_floating_point:
        x[5:9] = torch.tensor([float("nan"), 0.0, -0.0, float("inf")])
        y[6:10] = torch.tensor([-0.0, 0.0, float("nan"), float("nan")])
    assert "result" in assert_same(kernels, "atomics", x, y)
    assert_same(kernels, "warp", x)


@pytest.mark.parametrize("dtype", [torch.complex64, torch.complex128])
def test_complex_numbers_in_a_kernel(kernels, dtype):
    torch.manual_seed(0)
    x, y = torch.randn(2, 256, device="cuda", dtype=dtype) * 3
    lean, full = (module.complex(x, y) for module in kernels)
    assert (lean != full).sum(1).tolist() == [0] * 10
    torch.testing.assert_close(lean[2], x / y)


@pytest.mark.parametrize("kind", ["e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu"])
def test_float8_in_a_kernel(kernels, kind):
    upper = torch.arange(-(2**15), 2**15, dtype=torch.int32, device="cuda") << 16
    floats = torch.cat([upper, upper + 1, upper - 1]).view(torch.float32)
    lean, full = (module.float8(floats, getattr(torch, f"float8_{kind}")) for module in kernels)
    torch.testing.assert_close(lean, full, rtol=0, atol=0, equal_nan=True)


def test_philox_state_in_and_out_of_a_graph(kernels):
    def states(module):
        torch.manual_seed(5)
        seen = [
            module.philox(None).tolist(),
            module.philox(torch.Generator("cuda").manual_seed(2)).tolist(),
        ]
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            module.philox(None)
            out = module.philox(None)
        for _ in range(2):
            graph.replay()
            seen.append(out.tolist())
        return seen

    assert "result" in assert_same(kernels, "own_generator")
    assert "error" in assert_same(kernels, "philox", torch.Generator())
    generators = [torch.Generator("cuda").manual_seed(2) for _ in kernels]
    for _ in range(3):
        lean, full = (m.philox(g).tolist() for m, g in zip(kernels, generators, strict=True))
        assert lean == full
    has_route = (
        hasattr(torch.Generator, "philox_state") if is_slow("generators") else not is_slow("philox")
    )
    if has_route:
        assert states(kernels[0]) == states(kernels[1]) == [[5, 0], [2, 0], [5, 16], [5, 32]]
    else:
        with pytest.raises(RuntimeError, match="(?i)philox.*cannot reach in torch"):
            states(kernels[0])


def test_events_properties_and_cublas_errors(kernels):
    x = torch.ones(3, device="cuda")
    assert "result" in assert_same(kernels, "properties", x)
    assert "result" in assert_same(kernels, "events", x, True)
    assert "error" in assert_same(kernels, "events", x, False)
    assert "CUBLAS_STATUS" in assert_same(kernels, "blas_failure")["error"][1]


def test_operators_compile_whole_and_are_captured(kernels):
    scale = torchwick.custom_op(kernels[0].scale, fake=lambda x, *_: torch.empty_like(x))
    torch.library.register_fake("kernels_lean::row_sum")(lambda x: x.new_empty(x.shape[0]))
    x = torch.randn(4, 5, device="cuda")
    torch.library.opcheck(scale, (x, 2.0))

    def run(x):
        return torch.ops.kernels_lean.row_sum(scale(x, 2.0)) + 1

    compiled = torch.compile(run, fullgraph=True, mode="reduce-overhead")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out = run(x)
    for _ in range(3):
        x.normal_()
        graph.replay()
        expected = kernels[1].row_sum(kernels[1].scale(x, 2.0)) + 1
        assert torch.equal(out, expected)
        assert torch.equal(compiled(x), expected)
