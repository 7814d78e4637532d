"""`torchwick build --wheel`: a project's own backend builds, and the binaries give the name."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from torchwick._wheels.archive import unpack_wheel
from torchwick._wheels.finish import finish_wheel
from torchwick._wheels.settings import read_pyproject

_CALL_BACKEND = """
import pkgutil, sys, torchwick
folder, backend, *path = sys.argv[1:]
sys.path[:0] = path
torchwick.install()
try:
    pkgutil.resolve_name(backend).build_wheel(folder)
except (ValueError, OSError, RuntimeError, ImportError) as error:
    if backend != "torchwick.backend":
        raise
    print(f"torchwick: {error}", file=sys.stderr)
    sys.exit(2 if isinstance(error, (ValueError, OSError)) else 1)
"""


def build_release(root: Path, folder: Path, variables: dict[str, str], *, labelled: bool) -> Path:
    """It builds in this environment, so that a full build is for this environment's torch."""
    system = read_pyproject(root).get("build-system", {})
    if not system and not (root / "setup.py").is_file():
        raise ValueError(f"{root} has no setup.py, and no pyproject.toml with a [build-system]")
    backend = system.get("build-backend", "setuptools.build_meta:__legacy__")
    paths = [str((root / path).resolve()) for path in system.get("backend-path", [])]
    with tempfile.TemporaryDirectory(prefix="torchwick-") as work:
        # Started as a file, so that the project's folder does not hide installed packages.
        (caller := Path(work, "call_backend.py")).write_text(_CALL_BACKEND)
        sys.stdout.flush()
        status = subprocess.run(
            [sys.executable, caller, Path(work, "dist"), backend, *paths],
            cwd=root,
            env=os.environ | variables,
            stdout=sys.stderr.fileno(),
        ).returncode
        if status != 0:
            raise (ValueError if status == 2 else RuntimeError)(f"no wheel was built from {root}")
        (plain,) = Path(work, "dist").glob("*.whl")
        unpack_wheel(plain, Path(work, "stage"))
        if labelled:
            return finish_wheel(Path(work, "stage"), folder, with_local_version=True)
        wheel = finish_wheel(Path(work, "stage"), Path(work))
        if "+" in wheel.name or "-linux_" in wheel.name:
            cause = (
                "the project's version has a local part"
                if "+" in wheel.name
                else "it is not manylinux"
            )
            raise RuntimeError(f"PyPI would refuse {wheel.name}, so it is not written: {cause}")
        folder.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(wheel, folder / wheel.name))
