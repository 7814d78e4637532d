"""Gives the binaries that torchwick built their place in a wheel."""

from __future__ import annotations

import contextlib
import json
import re
import shutil
import sysconfig
from pathlib import Path

from torchwick import _core
from torchwick._core import BuildRecord
from torchwick._environment import IS_WINDOWS
from torchwick._info import read_binary
from torchwick._paths import to_engine

ABI_SUFFIX = re.compile(r"\.(abi3t?|cpython-[\w-]+)\.so$")
_ANY_ENDING = re.compile(r"\.((abi3t?|cpython-[\w-]+)\.so|(cp3\w+-win_\w+\.)?pyd)$")


def _is_for_windows(record: BuildRecord) -> bool:
    """A record names its platform only if that is not the one that built it."""
    return record.platform.startswith("win_") if record.platform else IS_WINDOWS


def suffix_for(record: BuildRecord) -> str:
    """The ending under which exactly the Pythons that can load the binary will find it."""
    if _is_for_windows(record):
        python = record.python.replace("cpython-", "cp")
        return f".{python}-{record.platform or 'win_amd64'}.pyd" if python else ".pyd"
    if record.python and record.platform:
        return f".{record.python}-{record.platform.removeprefix('linux_')}-linux-gnu.so"
    if record.python:
        return str(sysconfig.get_config_var("EXT_SUFFIX"))
    return ".abi3.so" if record.oldest_python else ".so"


def remove_other_builds(binary: Path) -> None:
    """Those under the same name with another ending, which could be taken in its place."""
    for other in binary.parent.iterdir():
        if (
            other != binary
            and _ANY_ENDING.sub(binary.suffix, other.name)
            == _ANY_ENDING.sub(binary.suffix, binary.name)
            and other.suffix == binary.suffix
        ):
            other.unlink()


def _add_import_check(binary: Path, record: BuildRecord) -> None:
    folder = binary.with_name(record.name)
    if (folder / "__init__.py").exists() or folder.is_file():
        return
    libraries = _core.read_links(to_engine(binary))[0][1]
    needs_cuda = any(name.startswith(("libc10_cuda", "libtorch_cuda")) for name in libraries)
    cuda = str(record.cuda_major) if needs_cuda and record.cuda_major else ""
    text = Path(__file__).with_name("import_check.py").read_text("utf-8")
    for key, value in {"binary": binary.name, "torch": record.torch, "cuda": cuda}.items():
        text = text.replace(f'"@{key}@"', json.dumps(value))
    folder.mkdir(exist_ok=True)
    (folder / "__init__.py").write_text(text, "utf-8")
    if (types := folder.with_name(f"{folder.name}.pyi")).exists():
        shutil.copyfile(types, folder / "__init__.pyi")


def libraries_in(folder: Path) -> list[Path]:
    return sorted([*folder.rglob("*.so"), *folder.rglob("*.pyd")])


def records_in(stage: Path) -> list[BuildRecord]:
    records = []
    for binary in libraries_in(stage):
        with contextlib.suppress(ValueError, OSError):  # another tool's
            records.append(read_binary(binary)[0])
    return records


def place_binaries(stage: Path) -> None:
    for binary in libraries_in(stage):
        try:
            record, modules = read_binary(binary)
        except (ValueError, OSError):  # another tool's
            continue
        target = binary.with_name(ABI_SUFFIX.sub(suffix_for(record), binary.name))
        if _is_for_windows(record):  # whatever ending setuptools gave it
            target = binary.with_name(binary.name.split(".")[0] + suffix_for(record))
        if target != binary and target.exists():
            raise ValueError(
                f"the wheel has both {binary.name} and {target.name}; remove the stale one"
            )
        binary = binary.replace(target)
        # A library of operators is often looked up to be passed to torch.ops.load_library, and
        # that search must end at the binary.
        is_plain_module = record.name in modules and not record.registers_operators
        is_importable = binary.name.split(".")[0] == record.name
        if not record.is_lean and record.torch and is_plain_module and is_importable:
            _add_import_check(binary, record)
