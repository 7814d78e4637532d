"""Sends the compiler commands that this process starts through the wrapper."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_COMPILER = re.compile(r"\+\+|gcc|clang|nvcc|ccache|^cc$|-cc$")
_NINJA_COMPILER = re.compile(r"^(\s*command *= *)(?=\$\{?(cxx|nvcc))", re.MULTILINE)


def own_command(*words: str) -> list[str]:
    """Runs torchwick's command line, whatever a build has done to the environment."""
    return [sys.executable, "-E", str(Path(__file__).parent.with_name("_start.py")), *words]


def _wrap_ninja_file(path: Path, wrapper: list[str]) -> None:
    start = shlex.join(wrapper).replace("$", "$$") + " "
    text = path.read_text("utf-8")
    path.write_text(_NINJA_COMPILER.sub(lambda found: found[1] + start, text), "utf-8")


@contextlib.contextmanager
def compilers_wrapped(*options: str) -> Iterator[None]:
    """Also those in a ninja file in the form of torch's. `options` are the wrapper's."""
    wrapper = own_command("wrap", *options, "--")
    popen: Any = subprocess.Popen
    original = popen.__init__

    def start(self: Any, args: Any, *rest: Any, **settings: Any) -> None:
        words = list(map(os.fsdecode, args)) if isinstance(args, (list, tuple)) else [""]
        program = os.path.basename(words[0])
        if program == "ninja" and (path := Path(settings.get("cwd") or "", "build.ninja")).exists():
            _wrap_ninja_file(path, wrapper)
        elif _COMPILER.search(program) and "-o" in words:
            args = [*wrapper, *words]
        original(self, args, *rest, **settings)

    popen.__init__ = start
    try:
        yield
    finally:
        popen.__init__ = original
