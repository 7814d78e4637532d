"""Build unchanged PyTorch C++ and CUDA extensions in about a second."""

from typing import TYPE_CHECKING

from torchwick._api import build, build_inline, load, load_inline
from torchwick._audit import audit
from torchwick._custom_op import custom_op
from torchwick._info import BuildInfo, build_info
from torchwick._install import install
from torchwick._kernel import Kernel, compile_kernel
from torchwick._loader import load_library
from torchwick._why import why

if TYPE_CHECKING:
    from torchwick._batch import BuildResult, build_many
    from torchwick._executors import RayExecutor
else:

    def __getattr__(name: str) -> object:
        """These bring in threads and queues, which a cached load should not wait for."""
        if name not in ("BuildResult", "build_many", "RayExecutor"):
            raise AttributeError(f"module 'torchwick' has no attribute {name!r}")
        from torchwick import _batch, _executors

        return getattr(_executors if name == "RayExecutor" else _batch, name)


__all__ = [
    "BuildInfo",
    "BuildResult",
    "Kernel",
    "RayExecutor",
    "audit",
    "build",
    "build_info",
    "build_inline",
    "build_many",
    "compile_kernel",
    "custom_op",
    "install",
    "load",
    "load_inline",
    "load_library",
    "why",
]
__version__ = "0.1.0"
