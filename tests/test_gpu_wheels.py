"""CUDA wheels, run on a GPU."""

import shutil
from pathlib import Path

import pytest
import torch

from helpers import needs_gpu, needs_lean, run_cli
from projects import EXAMPLES, project, run_with, wheel_of

pytestmark = [needs_lean, needs_gpu]

CHECK = """
import softclip, torch
x = torch.randn(1000, device="cuda")
torch.testing.assert_close(softclip.softclip(x, 2), 2 * (x / 2).tanh())
"""


def test_fetch_picks_the_release_for_this_gpu_and_it_runs():
    own = "{}{}".format(*torch.cuda.get_device_capability())
    other = "100" if own.startswith("9") else "90"
    root = shutil.copytree(EXAMPLES / "pyproject", "softclip")
    wheels = [
        Path(run_cli("build", "--wheel", root, "--arch", arch, "-o", "house").stdout.strip())
        for arch in ("native", other)
    ]
    assert f"+sm{own}cu" in wheels[0].name
    done = run_cli("fetch", "softclip", "--from", "house")
    assert done.stdout.strip() == wheels[0].name
    assert f"not {wheels[1].name}" in done.stderr
    run_with(wheels[0], CHECK)
    with pytest.raises(AssertionError, match="no kernel image"):
        run_with(wheels[1], CHECK)


def test_linked_device_code_runs():
    sources = {
        "a.cu": """
            #include <torch/extension.h>
            __device__ float half_of(float);
            __global__ void halve(float* x) { *x = half_of(*x); }
            PYBIND11_MODULE(_C, m) { m.def("halve", [](torch::Tensor x) { halve<<<1, 1>>>(x.data_ptr<float>()); }); }
        """,
        "b.cu": "__device__ float half_of(float x) { return x / 2; }",
    }
    wheel = wheel_of(project(sources, "dlink = true"), arch="native")
    code = "import demo._C, torch; x = torch.ones(1).cuda(); demo._C.halve(x); print(x.item())"
    assert run_with(wheel, code) == "0.5"
