"""`torch.utils.cpp_extension`, with torchwick's `load` and `load_inline`. The rest is torch's."""

from __future__ import annotations

import importlib
from typing import Any

from torchwick._api import load as load
from torchwick._api import load_inline as load_inline


def __getattr__(name: str) -> Any:
    if name.startswith("__") and name != "__all__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("torch.utils.cpp_extension"), name)
