"""`torchwick build --wheel`: a project's own backend builds, and the binaries give the name."""

from __future__ import annotations

import os
import pkgutil
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from packaging.metadata import parse_email
from packaging.requirements import Requirement

import torchwick
from torchwick._cli.failure import report_failure
from torchwick._wheels.archive import unpack_wheel
from torchwick._wheels.finish import Release, current_release, finish_wheel
from torchwick._wheels.settings import read_pyproject
from torchwick._wrapper.other_builders import reach_other_builders

_CALLER = """
import sys
from torchwick._cli.release import call_backend
sys.exit(call_backend(*sys.argv[1:]))
"""


def call_backend(work: str, naming: str, backend: str, *backend_path: str) -> int:
    """Runs in the project's folder, leaves the wheel in WORK/dist, and gives an exit status."""
    sys.path[:0] = backend_path
    torchwick.install()
    reach_other_builders()
    current_release.set(release := Release(with_local_version=naming == "labelled"))
    try:
        wheel = Path(work, "dist", pkgutil.resolve_name(backend).build_wheel(f"{work}/dist"))
    except (ValueError, OSError, RuntimeError, ImportError) as error:
        if backend != "torchwick.backend":
            raise
        return report_failure(error)
    if wheel.name != release.wheel_name:  # another tool packed it
        try:
            unpack_wheel(wheel, stage := Path(work, "stage"))
            wheel.unlink()
            finish_wheel(stage, wheel.parent)
        except (ValueError, OSError, RuntimeError) as error:
            return report_failure(error)
    return 0


def _objections_of_pypi(wheel: Path) -> Iterator[str]:
    if "+" in wheel.name:
        yield "the project's version has a local part"
    if "-linux_" in wheel.name:
        yield "it is not manylinux"
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (
            n
            for n in archive.namelist()
            if n.partition(".dist-info")[2] == "/METADATA" and n.count("/") == 1
        )
        metadata = parse_email(archive.read(name))[0]
    for requirement in map(Requirement, metadata.get("requires_dist", [])):
        if requirement.url:
            yield f"it requires {requirement.name} by its address"
    for classifier in metadata.get("classifiers", []):
        if classifier.startswith("Private ::"):
            yield f'it has the classifier "{classifier}"'


def build_release(root: Path, folder: Path, variables: dict[str, str], *, labelled: bool) -> Path:
    """It builds in this environment, so that a full build is for this environment's torch."""
    system = read_pyproject(root).get("build-system", {})
    if not system and not (root / "setup.py").is_file():
        raise ValueError(f"{root} has no setup.py, and no pyproject.toml with a [build-system]")
    backend = system.get("build-backend", "setuptools.build_meta:__legacy__")
    paths = [str((root / path).resolve()) for path in system.get("backend-path", [])]
    with tempfile.TemporaryDirectory(prefix="torchwick-") as work:
        # Started as a file, so that the project's folder does not hide installed packages.
        (caller := Path(work, "call_backend.py")).write_text(_CALLER)
        Path(work, "dist").mkdir()
        sys.stdout.flush()
        status = subprocess.run(
            [sys.executable, caller, work, "labelled" if labelled else "plain", backend, *paths],
            cwd=root,
            env=os.environ | variables,
            stdout=sys.stderr.fileno(),
        ).returncode
        if status != 0:
            raise (ValueError if status == 2 else RuntimeError)(f"no wheel was built from {root}")
        (wheel,) = Path(work, "dist").glob("*.whl")
        if not labelled and (causes := "; ".join(_objections_of_pypi(wheel))):
            raise RuntimeError(f"PyPI would refuse {wheel.name}, so it is not written: {causes}")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".torchwick-") as draft:
            return Path(shutil.move(wheel, draft)).replace(folder / wheel.name)
