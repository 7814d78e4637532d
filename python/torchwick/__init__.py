"""Build unchanged PyTorch C++ and CUDA extensions in about a second."""

from torchwick._api import build, build_inline, load, load_inline
from torchwick._audit import audit
from torchwick._custom_op import custom_op
from torchwick._info import BuildInfo, build_info
from torchwick._install import install
from torchwick._kernel import Kernel, compile_kernel
from torchwick._loader import load_library
from torchwick._why import why

__all__ = [
    "BuildInfo",
    "Kernel",
    "audit",
    "build",
    "build_info",
    "build_inline",
    "compile_kernel",
    "custom_op",
    "install",
    "load",
    "load_inline",
    "load_library",
    "why",
]
__version__ = "0.1.0"
