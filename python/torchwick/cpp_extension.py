"""A module to import in place of `torch.utils.cpp_extension`.

What builds is torchwick's, and what a setup.py commonly reads is answered without importing torch.
Every other name is torch's own. So are all but `load` and `load_inline` on other systems than
Linux.
"""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable
from typing import Any

from torchwick._environment import (
    IS_WINDOWS,
    MODULE_ENDING,
    kit_folders,
    torch_build,
    unserved_platform,
)
from torchwick._jit.api import load as load
from torchwick._jit.api import load_inline as load_inline
from torchwick._jit.builder_changes import remember_builder
from torchwick._jit.torch_builder import torch_original

__all__ = [  # noqa: F822
    "BuildExtension",
    "CUDAExtension",
    "CppExtension",
    "SyclExtension",
    "check_compiler_is_gcc",
    "check_compiler_ok_for_platform",
    "get_compiler_abi_compatibility_and_version",
    "get_cxx_compiler",
    "get_default_build_root",
    "include_paths",
    "is_ninja_available",
    "library_paths",
    "load",
    "load_inline",
    "remove_extension_h_precompiler_headers",
    "verify_ninja_availability",
]

_MODULES = {
    "BuildExtension": "build_extension",
    "CppExtension": "setup_extensions",
    "CUDAExtension": "setup_extensions",
    "SyclExtension": "setup_extensions",
    "include_paths": "setup_extensions",
    "library_paths": "setup_extensions",
}


def _home(kit: str, *builds: str | None) -> str | None:
    """As in torch, there is none beside a torch for other GPUs, and setup.py files rely on that."""
    folders = kit_folders(kit) if torch_build() in builds else None
    return folders[0] if folders else None


_FOUND: dict[str, Callable[[], Any]] = {
    "CUDA_HOME": lambda: _home("cuda", "cuda", None),
    "ROCM_HOME": lambda: _home("rocm", "hip"),
    "HIP_HOME": lambda: (home := _home("rocm", "hip")) and os.path.join(home, "hip"),
    "IS_HIP_EXTENSION": lambda: _home("rocm", "hip") is not None,
    "SYCL_HOME": lambda: _home("sycl", "xpu"),
}


def _join_kit(*paths: str) -> str:
    if (home := _FOUND["CUDA_HOME"]()) is None:
        raise OSError("there is no CUDA toolkit for this torch; set CUDA_HOME to one")
    return os.path.join(home, *paths)


def _is_cuda_file(path: str) -> bool:
    return path.endswith((".cu", ".cuh")) or (path.endswith(".hip") and torch_build() == "hip")


_VALUES: dict[str, Any] = {
    "IS_LINUX": not IS_WINDOWS,
    "IS_MACOS": False,
    "IS_WINDOWS": IS_WINDOWS,
    "LIB_EXT": MODULE_ENDING,
    "SUBPROCESS_DECODE_ARGS": ("oem",) if IS_WINDOWS else (),
    "_join_cuda_home": _join_kit,
    "get_cxx_compiler": lambda: os.environ.get("CXX", "cl" if IS_WINDOWS else "c++"),
}


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if unserved_platform():
        return torch_original(name)
    if name in _MODULES:
        return getattr(importlib.import_module(f"torchwick._wheels.{_MODULES[name]}"), name)
    if name in _VALUES:
        return _VALUES[name]
    if name in _FOUND:
        return _FOUND[name]()
    if name in __all__ and "torch.utils.cpp_extension" not in sys.modules:
        # So that `import *` does not import torch.
        return lambda *args, **kwargs: torch_original(name)(*args, **kwargs)
    return torch_original(name)


remember_builder(sys.modules[__name__])
