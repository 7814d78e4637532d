"""Gives the binaries that torchwick built their place in a wheel."""

from __future__ import annotations

import json
import re
import shutil
import sysconfig
from pathlib import Path

from torchwick import _core
from torchwick._info import read_binary
from torchwick._paths import to_engine
from torchwick._wheels.extension import Record

ABI_SUFFIX = re.compile(r"\.(abi3t?|cpython-[\w-]+)\.so$")


def suffix_for(record: Record) -> str:
    """The ending under which exactly the Pythons that can load the binary will find it."""
    if (platform := record.get("platform", "")).startswith("win_"):
        python = record.get("python", "").replace("cpython-", "cp")
        return f".{python}-{platform}.pyd" if python else ".pyd"
    if "python" in record:
        other = f".{record['python']}-{platform.removeprefix('linux_')}-linux-gnu.so"
        return other if platform else str(sysconfig.get_config_var("EXT_SUFFIX"))
    return ".abi3.so" if "oldest_python" in record else ".so"


def remove_other_builds(binary: Path) -> None:
    """Those under the same name with another ending, which could be taken in its place."""
    for other in binary.parent.iterdir():
        if other != binary and ABI_SUFFIX.sub(".so", other.name) == ABI_SUFFIX.sub(
            ".so", binary.name
        ):
            other.unlink()


def _add_import_check(binary: Path, record: Record) -> None:
    folder = binary.with_name(record["name"])
    if (folder / "__init__.py").exists() or folder.is_file():
        return
    libraries = _core.read_links(to_engine(binary))[0][1]
    needs_cuda = any(name.startswith(("libc10_cuda", "libtorch_cuda")) for name in libraries)
    cuda = record.get("cuda", "") if needs_cuda else ""
    text = Path(__file__).with_name("import_check.py").read_text("utf-8")
    for key, value in {"binary": binary.name, "torch": record["torch"], "cuda": cuda}.items():
        text = text.replace(f'"@{key}@"', json.dumps(value))
    folder.mkdir(exist_ok=True)
    (folder / "__init__.py").write_text(text, "utf-8")
    if (types := folder.with_name(f"{folder.name}.pyi")).exists():
        shutil.copyfile(types, folder / "__init__.pyi")


def settle_binaries(stage: Path) -> None:
    for binary in sorted(stage.rglob("*.so")):
        try:
            record, modules = read_binary(binary)
        except (ValueError, OSError):  # another tool's
            continue
        target = binary.with_name(ABI_SUFFIX.sub(suffix_for(record), binary.name))
        if record.get("platform", "").startswith("win_"):  # whatever ending setuptools gave it
            target = binary.with_name(binary.name.split(".")[0] + suffix_for(record))
        if target != binary and target.exists():
            raise ValueError(
                f"the wheel has both {binary.name} and {target.name}; remove the stale one"
            )
        binary = binary.replace(target)
        # A library of operators is often looked up to be passed to torch.ops.load_library, and
        # that search must end at the binary.
        is_plain_module = record["name"] in modules and "operators" not in record
        is_importable = binary.name.split(".")[0] == record["name"]
        if record["headers"] == "full" and "torch" in record and is_plain_module and is_importable:
            _add_import_check(binary, record)
