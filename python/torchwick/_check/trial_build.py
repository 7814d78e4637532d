"""Learns a project's extensions from a build of it that compiles nothing.

Only a build shows them as they are, since a project's commands may add sources and flags.
"""

from __future__ import annotations

import os
import pickle
import pkgutil
import runpy
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torchwick import _core
from torchwick._install import install
from torchwick._paths import from_engine
from torchwick._reporter import say
from torchwick._wrapper.build import variables_for
from torchwick._wrapper.commands import compilers_wrapped, own_command
from torchwick._wrapper.other_builders import reach_other_builders

_CALLER = """
import sys
from torchwick._check.trial_build import run_build
run_build(*sys.argv[1:])
"""


@dataclass
class Link:
    """A library that another build system would link through the wrapper."""

    name: str
    files: list[list[Any]]
    """The arguments of each one's FileCommand."""
    with_cuda: bool
    variables: dict[str, str]


def _note(finding: object, work: str) -> None:
    with open(f"{work}/findings", "ab", buffering=0) as file:
        file.write(pickle.dumps(finding))


def note_command(command: _core.WrappedCommand, work: str) -> None:
    """The wrapper's part."""
    request = command.request
    if command.next == "build" and not request.is_standalone:
        files = [[each.file, each.flags, each.is_device] for each in request.commands]
        name = os.path.basename(from_engine(command.output))
        _note(Link(name, files, bool(request.with_cuda), variables_for(command)), work)
    if command.next != "nothing":
        Path(from_engine(command.output)).write_bytes(b"")


def _run_setup_py(work: str) -> None:
    from setuptools.command.build_ext import build_ext

    from torchwick._wheels.build_extension import BuildExtension
    from torchwick._wheels.extension import Extension

    def note_extension(extension: Extension, destination: Path) -> _core.BuildRecord:
        _note(extension, work)
        destination.parent.mkdir(parents=True, exist_ok=True)
        destination.touch()
        return _core.BuildRecord(torch="")

    def note_reason(_: Any, extension: Any, reason: str) -> None:
        _note((extension.name, reason), work)

    def build_nothing(command: Any, extension: Any, build: Any = build_ext.build_extension) -> None:
        with compilers_wrapped():
            build(command, extension)

    Extension.build = note_extension  # type: ignore[method-assign, assignment]
    BuildExtension._leave_to_torch = note_reason  # type: ignore[method-assign, assignment]
    build_ext.build_extension = build_nothing  # type: ignore[method-assign, assignment]
    sys.path[0] = os.getcwd()
    sys.argv = ["setup.py", "build_ext", "-b", f"{work}/lib", "-t", f"{work}/temp"]
    runpy.run_path(os.path.abspath("setup.py"), run_name="__main__")


def run_build(work: str, builder: str) -> None:
    """Runs in the project's folder."""
    install()
    reach_other_builders()
    if builder == "setup.py":
        _run_setup_py(work)
    elif builder == "CMakeLists.txt":
        subprocess.run(["cmake", "-S", ".", "-B", f"{work}/build"], check=True)
        subprocess.run(["cmake", "--build", f"{work}/build"], check=True)
    elif builder == "Makefile":
        wrapper = shlex.join(own_command("wrap", "--")).replace("$", "$$")
        tools = {"CXX": "c++", "NVCC": "nvcc"}
        words = [f"{name}={wrapper} {os.environ.get(name, tools[name])}" for name in tools]
        subprocess.run(["make", "--always-make", *words], check=True)
    else:
        # No component has this name, so the empty binaries are not installed.
        settings = {"build-dir": f"{work}/build", "install.components": "torchwick"}
        pkgutil.resolve_name(builder).build_wheel(f"{work}/dist", settings)


def findings_of(root: Path, builder: str, work: Path) -> list[Any]:
    """Each is an Extension, a Link, or a name with why torch builds it.

    `builder` is a backend's name or a build file's. The build may write to both folders.
    """
    (caller := work / "trial_build.py").write_text(_CALLER)
    (listing := work / "findings").touch()
    done = subprocess.run(
        [sys.executable, caller, work, builder],
        cwd=root,
        env=os.environ | {"TORCHWICK_TRIAL": str(work)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    findings = []
    with open(listing, "rb") as file:
        while file.peek(1):
            findings.append(pickle.load(file))
    ending = "\n".join(done.stdout.decode(errors="replace").splitlines()[-20:])
    if not findings:
        outcome = "failed" if done.returncode else "has no extension that uses torch"
        raise ValueError(f"the project's build {outcome}. It ended with:\n{ending}")
    if done.returncode:
        say(f"the project's build failed, so it may have more extensions. It ended with:\n{ending}")
    return findings
