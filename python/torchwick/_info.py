"""What is known about a binary: from the build that made it, or from its own record."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Literal

from torchwick._paths import AnyPath, to_engine


@dataclass(frozen=True)
class BuildInfo:
    headers: Literal["lean", "full"]
    reason: str | None
    """Why the headers are full; None if they are lean."""
    cached: bool
    """Whether the latest call that gave this binary compiled nothing."""
    path: str
    seconds: float
    """How long that call took to build or find the binary."""


_latest: dict[str, BuildInfo] = {}


def remember(info: BuildInfo) -> None:
    _latest[info.path] = info


def parse_record(text: str) -> dict[str, str]:
    from torchwick import _core

    return dict(_core.parse_record(text))


def read_binary(path: AnyPath) -> tuple[dict[str, str], list[str]]:
    """A binary's record and the Python modules in it."""
    from torchwick import _core

    record, modules = _core.read_binary(to_engine(path))
    if not record:
        raise ValueError(f"{path} was not built by torchwick; load it as its own builder says")
    return parse_record(record), modules


def info_from_record(path: str, record: dict[str, str]) -> BuildInfo:
    headers: Literal["lean", "full"] = "lean" if record.get("headers") == "lean" else "full"
    return BuildInfo(headers, record.get("reason"), cached=True, path=path, seconds=0.0)


def build_info(module: ModuleType | str | Path) -> BuildInfo:
    """Says how a module, or the binary at a path, was built."""
    file = getattr(module, "__file__", None) if isinstance(module, ModuleType) else module
    if file is None:
        raise ValueError(f"{module!r} was not built by torchwick")
    path = os.path.abspath(file)
    return _latest.get(path) or info_from_record(path, read_binary(path)[0])
