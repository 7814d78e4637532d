"""Which CUDA runtime a binary has, and ways to make it take another."""

import re
import subprocess
from pathlib import Path

import pytest
import torch

from helpers import NVCC, write


def _release(text):
    return tuple(map(int, re.search(r"(\d+)\.(\d+)", text or "0.0").groups()))


TOOLKIT = _release(NVCC and subprocess.check_output([NVCC, "-V"], text=True).split("release")[1])
TORCHS_CUDA = _release(torch.version.cuda)

needs_same_cuda = pytest.mark.skipif(
    TORCHS_CUDA[0] != TOOLKIT[0], reason="torch is not for the toolkit's CUDA"
)


def carries_runtime(binary):
    return b"cudaErrorInsufficientDriver" in Path(binary).read_bytes()


def toolkit_path(binary):
    return re.search(rb"\0(/[^\0 ]+/libcudart\.so[.0-9]+)\0", binary.read_bytes())[1].decode()


def _replace(binary, old, new):
    content = binary.read_bytes()
    assert old in content
    binary.write_bytes(content.replace(old, new))


def pretend_other_torch(binary):
    """Makes it behave as it does beside a torch for the CPU, or for another major CUDA."""
    _replace(binary, b"libc10_cuda.so", b"libc10_none.so")


def pretend_toolkit_is_gone(binary):
    _replace(binary, b"/libcudart.so", b"/libabsent.so")


def stand_in_torch(cuda):
    """A folder for PYTHONPATH, with all that a lean build reads of a torch for that CUDA."""
    write("other/torch/__init__.py", "")
    write("other/torch/version.py", f"__version__ = {str(torch.__version__)!r}\ncuda = {cuda!r}\n")
    return Path("other").absolute()
