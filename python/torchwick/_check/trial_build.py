"""Learns a project's extensions from a build of it that compiles nothing.

Only a build shows them as they are, since a project's commands may add sources and flags.
"""

from __future__ import annotations

import os
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

from torchwick._core import BuildRecord
from torchwick._install import install
from torchwick._reporter import say
from torchwick._wheels.extension import Extension

_CALLER = """
import sys
from torchwick._check.trial_build import run_setup_py
run_setup_py(*sys.argv[1:])
"""


def run_setup_py(work: str) -> None:
    """Runs in the project's folder, and adds each extension to WORK/extensions."""
    from setuptools.command.build_ext import build_ext

    from torchwick._wheels.build_extension import BuildExtension

    def note(extension: Extension, destination: Path) -> BuildRecord:
        with open(f"{work}/extensions", "ab") as file:
            pickle.dump(extension, file)
        destination.parent.mkdir(parents=True, exist_ok=True)
        destination.touch()
        return BuildRecord(torch="")

    Extension.build = note  # type: ignore[method-assign, assignment]
    build_ext.build_extension = lambda *_: None  # type: ignore[method-assign]
    BuildExtension._why_torch_builds = lambda *_: ""  # type: ignore[method-assign]
    install()
    sys.path[0] = os.getcwd()
    sys.argv = ["setup.py", "build_ext", "-b", f"{work}/lib", "-t", f"{work}/temp"]
    runpy.run_path(os.path.abspath("setup.py"), run_name="__main__")


def extensions_of(root: Path, work: Path) -> list[Extension]:
    """The build may write to both folders."""
    (caller := work / "trial_build.py").write_text(_CALLER)
    (listing := work / "extensions").touch()
    done = subprocess.run(
        [sys.executable, caller, work],
        cwd=root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    extensions = []
    with open(listing, "rb") as file:
        while file.peek(1):
            extensions.append(pickle.load(file))
    ending = "\n".join(done.stdout.decode(errors="replace").splitlines()[-20:])
    if not extensions:
        outcome = "failed" if done.returncode else "has no extension that uses torch"
        raise ValueError(f"the project's build {outcome}. It ended with:\n{ending}")
    if done.returncode:
        say(f"the project's build failed, so it may have more extensions. It ended with:\n{ending}")
    return extensions
