"""Gives a distribution's lean binaries one copy of the runtime, so that they need only torch.

It lies in NAME.libs, beside the packages. No two distributions share that folder, and Python cannot
import it.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from torchwick import _core
from torchwick._environment import runtime_file
from torchwick._info import read_binary
from torchwick._paths import to_engine

_RUNTIME = "torchwick_runtime.so"
_NOTICE = "torchwick_runtime.LICENSE"


def runtime_folder(distribution: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", distribution.lower()) + ".libs"


def path_to_runtime(distribution: str, module: str) -> str:
    """From the folder of that module's binary."""
    depth = len(re.findall(r"[./]", module))
    return f"{'../' * depth}{runtime_folder(distribution)}/{_RUNTIME}"


def _place_for(binary: Path, record: _core.BuildRecord) -> Path:
    return Path(os.path.abspath(binary.parent / record.runtime))


def put_runtime_near(binary: Path) -> None:
    """Where that binary will look for it, if it looks for one."""
    if (record := read_binary(binary)[0]).runtime not in ("", _core.EMBEDDED_RUNTIME):
        place = _place_for(binary, record)
        place.parent.mkdir(exist_ok=True)
        _core.replace_with_copy(to_engine(place), to_engine(runtime_file()))


def carry_runtime(stage: Path, distribution: str, binaries: Iterable[Path]) -> bool:
    """Puts it into a folder that will be installed, if those binaries there look for it.

    Says whether some lean one among them is left without a runtime.
    """
    folder = Path(os.path.abspath(stage / runtime_folder(distribution)))
    is_used = is_missed = False
    for binary in binaries:
        try:
            record = read_binary(binary)[0]
        except (ValueError, OSError):  # another tool's, or gone
            continue
        if _place_for(binary, record) == folder / _RUNTIME:
            is_used = True
        elif record.is_lean and record.runtime != _core.EMBEDDED_RUNTIME:
            is_missed = True
    for name, original in (
        (_RUNTIME, runtime_file()),
        (_NOTICE, Path(__file__).with_name("runtime_licence.txt")),
    ):
        # setuptools keeps what earlier builds left in its folder.
        (folder / name).unlink(missing_ok=True)
        if is_used:
            folder.mkdir(exist_ok=True)
            shutil.copyfile(original, folder / name)
    return is_missed
