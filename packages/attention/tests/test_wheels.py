"""The package's own builds. These compile it, and need torchwick and nvcc."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import torch

pytestmark = [pytest.mark.slow, pytest.mark.skipif(shutil.which("nvcc") is None, reason="no nvcc")]


def build(folder, *words, **variables):
    command = [
        sys.executable,
        "-m",
        "torchwick",
        "build",
        "--wheel",
        Path(__file__).parent.parent,
        "-o",
        folder,
        *words,
    ]
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, check=True
    )
    return Path(done.stdout.strip()), done.stderr


def test_without_nvcc_it_builds_for_the_cpu_and_says_so(tmp_path):
    wheel, log = build(tmp_path, CUDA_HOME="/no/toolkit")
    assert wheel.name.startswith("torchwick_attention-0.1.0-py3-none-")
    assert "is built for the CPU alone" in log


@pytest.mark.parametrize("arch", [80, 90])
def test_a_wheel_for_one_gpu_is_named_so_and_refuses_others(tmp_path, arch):
    wheel = build(tmp_path, "--arch", str(arch))[0]
    assert f"+sm{arch}cu" in wheel.name
    if not torch.cuda.is_available() or torch.cuda.get_device_capability()[0] == arch // 10:
        return
    zipfile.ZipFile(wheel).extractall(tmp_path)
    code = "import torch, torchwick_attention as a; a.flash_attn_func(*torch.ones(3, 1, 1, 1, 8).half().cuda())"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert "has no code for the" in done.stderr
