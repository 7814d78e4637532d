"""Gives a distribution's lean binaries one copy of the runtime, so that they need only torch.

It lies in NAME.libs, beside the packages. No two distributions share that folder, and Python cannot
import it.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from torchwick import _core
from torchwick._environment import python_environment, runtime_file
from torchwick._info import read_binary
from torchwick._paths import to_engine
from torchwick._reporter import OWN_LOGGER, Reporter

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


def _copy_runtime(place: Path) -> None:
    place.parent.mkdir(exist_ok=True)
    if place.suffix == ".dll" and sys.platform != "win32":
        reporter = Reporter(place.name, False, OWN_LOGGER)
        try:
            _core.copy_windows_runtime(to_engine(place), python_environment(), reporter)
        finally:
            reporter.finish()
    else:
        _core.replace_with_copy(to_engine(place), to_engine(runtime_file()))


def put_runtime_near(binary: Path) -> None:
    """Where that binary will look for it, if it looks for one."""
    if (record := read_binary(binary)[0]).runtime not in ("", _core.EMBEDDED_RUNTIME):
        _copy_runtime(_place_for(binary, record))


def carry_runtime(stage: Path, distribution: str, binaries: Iterable[Path]) -> bool:
    """Puts it into a folder that will be installed, if those binaries there look for it.

    Says whether some lean one among them is left without a runtime.
    """
    folder = Path(os.path.abspath(stage / runtime_folder(distribution)))
    places = {folder / _RUNTIME, (folder / _RUNTIME).with_suffix(".dll")}
    used, is_missed = set(), False
    for binary in binaries:
        try:
            record = read_binary(binary)[0]
        except (ValueError, OSError):  # another tool's, or gone
            continue
        if (place := _place_for(binary, record)) in places:
            used.add(place)
        elif record.is_lean and record.runtime != _core.EMBEDDED_RUNTIME:
            is_missed = True
    # setuptools keeps what earlier builds left in its folder.
    for place in (*places, folder / _NOTICE):
        place.unlink(missing_ok=True)
    for place in used:
        _copy_runtime(place)
        shutil.copyfile(Path(__file__).with_name("runtime_licence.txt"), folder / _NOTICE)
    return is_missed
