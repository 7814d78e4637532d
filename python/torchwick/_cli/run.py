"""The command run."""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from torchwick._environment import unserved_platform
from torchwick._install import install, install_in_build_children, install_in_spawned_children
from torchwick._reporter import SUMMARY_VARIABLE, say
from torchwick._wrapper.other_builders import reach_other_builders


@contextlib.contextmanager
def _summary_of_builds() -> Iterator[None]:
    """An installer hides what its builds print, so they write their outcomes to a file too."""
    with tempfile.TemporaryDirectory(prefix="torchwick-") as folder:
        (file := Path(folder, "summary")).touch()
        os.environ[SUMMARY_VARIABLE] = str(file)
        try:
            yield
        finally:
            for line in dict.fromkeys(file.read_text("utf-8").splitlines()):
                say(line)


def _run_python(script: str, is_module: bool) -> int:
    if is_module and script == "uv":  # whose module replaces the process
        return subprocess.run([sys.executable, "-m", *sys.argv]).returncode
    if is_module:
        sys.path[0] = os.getcwd()
        runpy.run_module(script, run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = os.path.dirname(os.path.realpath(script))
        runpy.run_path(script, run_name="__main__")
    return 0


def run_script(options: argparse.Namespace) -> int:
    script, *arguments = options.words
    if options.device_code:
        os.environ["TORCHWICK_DEVICE_CODE"] = options.device_code
    install()
    install_in_spawned_children()
    sys.argv = [script, *arguments]
    if unserved_platform():
        return _run_python(script, options.module)
    reach_other_builders()
    # setuptools runs pip for `setup.py develop`.
    if script in ("pip", "uv", "build") if options.module else "develop" in arguments:
        install_in_build_children(sys.path[1:])
    is_verbose = any(re.fullmatch("-v+|--verbose", word) for word in arguments)
    hides_builds = options.module and script in ("pip", "uv") and not is_verbose
    with _summary_of_builds() if hides_builds else contextlib.nullcontext():
        return _run_python(script, options.module)
