"""What is known about a binary: from the build that made it, or from its own record."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Literal

from torchwick._paths import AnyPath, to_engine

if TYPE_CHECKING:
    from torchwick import _core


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

    @property
    def operators(self) -> tuple[str, ...]:
        """The ATen operators that a lean binary calls, such as "add.Tensor", read from its file."""
        return tuple(read_binary(self.path)[0].calls) if self.headers == "lean" else ()


_latest: dict[str, BuildInfo] = {}


def remember(info: BuildInfo) -> None:
    _latest[info.path] = info


def read_binary(path: AnyPath) -> tuple[_core.BuildRecord, list[str]]:
    """A binary's record and the Python modules in it."""
    from torchwick import _core

    record, modules = _core.read_binary(to_engine(path))
    if not record.format:
        raise ValueError(f"{path} was not built by torchwick; load it as its own builder says")
    return record, modules


def info_from_record(path: str, record: _core.BuildRecord) -> BuildInfo:
    headers: Literal["lean", "full"] = "lean" if record.is_lean else "full"
    return BuildInfo(headers, record.reason or None, cached=True, path=path, seconds=0.0)


def build_info(module: ModuleType | str | Path) -> BuildInfo:
    """Says how a module, or the binary at a path, was built."""
    file = getattr(module, "__file__", None) if isinstance(module, ModuleType) else module
    if file is None:
        raise ValueError(f"{module!r} was not built by torchwick")
    path = os.path.abspath(file)
    return _latest.get(path) or info_from_record(path, read_binary(path)[0])
