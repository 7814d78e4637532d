"""Reaches the builds that do not use torch's builder: CMake's, and setuptools' own.

This runs in every build that an installer starts, so it imports little.
"""

from __future__ import annotations

import functools
import os
import subprocess
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from torchwick._environment import IS_WINDOWS, torch_root
from torchwick._import_hooks import after_import
from torchwick._reporter import announce
from torchwick._wrapper.commands import compilers_wrapped, own_command

CMAKE_FOLDER = Path(__file__).parent.with_name("cmake")


def _reach_cmake() -> None:
    """CMake reads the first variable when it makes a build folder."""
    ours = str(CMAKE_FOLDER / "toolchain.cmake")
    if (theirs := os.environ.get("CMAKE_TOOLCHAIN_FILE")) == ours:
        return
    os.environ["CMAKE_TOOLCHAIN_FILE"] = ours
    os.environ["TORCHWICK_NEXT_TOOLCHAIN_FILE"] = theirs or ""
    os.environ["TORCHWICK_PYTHON"] = sys.executable
    os.environ["TORCHWICK_TORCH_ROOT"] = torch_root()


def _finished(wheel: str) -> str:
    """Gives its new path, if it has binaries of torchwick's."""
    import zipfile

    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if name.endswith((".a", ".so"))]
        marks = {
            mark
            for content in map(archive.read, names)
            for mark in (b".note.torchwick", b"torchwick placeholder", b"libc10.so")
            if mark in content
        }
    if marks == {b"libc10.so"}:
        announce(
            f"{os.path.basename(wheel)} was compiled out of torchwick's reach, with torch's "
            "headers. CMake is reached in a new build folder, without a -DCMAKE_TOOLCHAIN_FILE"
        )
    if not marks - {b"libc10.so"}:
        return wheel
    return os.fsdecode(subprocess.check_output(own_command("finish", wheel)).rstrip(b"\n"))


def _watch_scikit_build(backend: ModuleType) -> None:
    original = backend.build_wheel

    @functools.wraps(original)
    def build_wheel(wheel_directory: str, *args: Any, **kwargs: Any) -> str:
        name = original(wheel_directory, *args, **kwargs)
        return os.path.basename(_finished(os.path.join(wheel_directory, name)))

    vars(backend)["build_wheel"] = build_wheel


def _has_own_builder(distribution: Any) -> bool:
    own = sys.modules.get("torchwick._wheels.build_extension")
    command = distribution.ext_modules and distribution.get_command_class("build_ext")
    return bool(own and command and issubclass(command, own.BuildExtension))


def _compiles_for_torch(extension: Any) -> bool:
    headers = (Path(folder, "ATen/ATen.h") for folder in extension.include_dirs if folder)
    return bool(extension.sources) and any(map(Path.exists, headers))


def _watch_setuptools(setuptools: ModuleType) -> None:
    original = setuptools.Distribution.run_command

    def run_command(self: Any, command: str) -> None:
        is_watched = command in ("build_ext", "bdist_wheel") and not self.have_run.get(command)
        if not is_watched or _has_own_builder(self):
            original(self, command)
        elif command == "bdist_wheel":
            known = len(self.dist_files)
            original(self, command)
            made = self.dist_files[known:]
            self.dist_files[known:] = [
                (*start, _finished(path) if os.path.isfile(path) else path) for *start, path in made
            ]
        elif any(map(_compiles_for_torch, self.ext_modules or ())):
            with compilers_wrapped():
                original(self, command)
        else:
            original(self, command)

    setuptools.Distribution.run_command = run_command


@functools.cache
def reach_other_builders() -> None:
    if IS_WINDOWS:  # whose compilers' commands the wrapper cannot read
        return
    _reach_cmake()
    after_import("setuptools", _watch_setuptools)
    after_import("scikit_build_core.build", _watch_scikit_build)
