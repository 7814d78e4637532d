"""Reaches torch's own builder, also after `install` has taken its place."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterator
from typing import Any

from torchwick._environment import IS_WINDOWS

TORCH_BUILDER = "torch.utils.cpp_extension"
FOR_PACKAGES = ("BuildExtension", "CppExtension", "CUDAExtension", "SyclExtension")
originals: dict[str, Any] = {}


def leaves_to_torch(error: Exception, headers: str) -> bool:
    """On Windows, torch's builder may find a Visual Studio, or use one better."""
    return IS_WINDOWS and headers != "lean" and "would not cure this" not in str(error)


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".:")


@contextlib.contextmanager
def failing_as(error: Exception) -> Iterator[None]:
    """If torch's builder fails too, the first failure says more."""
    try:
        yield
    except Exception as second:
        raise error from second


def torch_original(name: str) -> Any:
    """What torch's builder has under a name, whether or not it has been replaced."""
    try:
        module = importlib.import_module(TORCH_BUILDER)
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise ImportError(f"{name} is torch's own, and torch is not installed here") from None
    if name in originals:
        return originals[name]
    if name in FOR_PACKAGES and originals.get("__getattr__"):
        originals[name] = originals["__getattr__"](name)
        vars(module).pop(name, None)  # torch has just put it back
        return originals[name]
    return getattr(module, name)
