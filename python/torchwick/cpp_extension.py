"""A module to import in place of `torch.utils.cpp_extension`.

What builds is torchwick's, and what a setup.py commonly reads is answered without importing torch.
Every other name is torch's own. So are all but `load` and `load_inline` where torchwick does not
build packages: on other systems than Linux, and beside a torch for ROCm.
"""

from __future__ import annotations

import importlib
import os
import sys
from typing import Any

from torchwick._api import load as load
from torchwick._api import load_inline as load_inline
from torchwick._install import torch_original
from torchwick._site import builds_packages, cuda_folders, torch_build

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
    "include_paths": "setup_extensions",
    "library_paths": "setup_extensions",
}


def _cuda_home() -> str | None:
    """As in torch, there is none beside a torch without CUDA, and setup.py files rely on that."""
    kit = None if torch_build() in ("cpu", "xpu") else cuda_folders()
    return kit[0] if kit else None


def _join_kit(*paths: str) -> str:
    if (home := _cuda_home()) is None:
        raise OSError("there is no CUDA toolkit for this torch; set CUDA_HOME to one")
    return os.path.join(home, *paths)


_VALUES: dict[str, Any] = {
    "HIP_HOME": None,
    "IS_HIP_EXTENSION": False,
    "IS_LINUX": True,
    "IS_MACOS": False,
    "IS_WINDOWS": False,
    "LIB_EXT": ".so",
    "ROCM_HOME": None,
    "SUBPROCESS_DECODE_ARGS": (),
    "_is_cuda_file": lambda path: os.path.splitext(path)[1] in (".cu", ".cuh"),
    "_join_cuda_home": _join_kit,
    "get_cxx_compiler": lambda: os.environ.get("CXX", "c++"),
}


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if not builds_packages():
        return torch_original(name)
    if name in _MODULES:
        return getattr(importlib.import_module(f"torchwick._wheels.{_MODULES[name]}"), name)
    if name in _VALUES:
        return _VALUES[name]
    if name == "CUDA_HOME":
        return _cuda_home()
    if name in __all__ and "torch.utils.cpp_extension" not in sys.modules:
        # So that `import *` does not import torch.
        return lambda *args, **kwargs: torch_original(name)(*args, **kwargs)
    return torch_original(name)
