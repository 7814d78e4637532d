"""Build unchanged PyTorch C++ and CUDA extensions in about a second."""

from torchwick._api import build, build_inline, load, load_inline
from torchwick._info import BuildInfo, build_info
from torchwick._install import install
from torchwick._loader import load_library

__all__ = [
    "BuildInfo",
    "build",
    "build_info",
    "build_inline",
    "install",
    "load",
    "load_inline",
    "load_library",
]
__version__ = "0.1.0"
