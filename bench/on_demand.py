"""Installs a setup.py project with on-demand kernels, beside torch's builder, and prints a table.

torch's processor time is estimated from a seeded sample of the commands that its builder writes.
The project's own settings, such as its architectures, come from the environment.
"""

from __future__ import annotations

import argparse
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def timed(command: str, folder: Path, **variables: str) -> tuple[float, float]:
    """Gives the seconds on the clock, and those of the processor."""
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            env=os.environ | variables,
            stdout=output,
            stderr=output,
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode != 0:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read()[-8000:]}")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime


def torchs_commands(project: Path) -> list[str]:
    """A stand-in for ninja lists them, and ends the build."""
    with tempfile.TemporaryDirectory() as folder:
        ninja, listing = shlex.quote(shutil.which("ninja") or "ninja"), Path(folder, "commands")
        stand_in = Path(folder, "ninja")
        stand_in.write_text(
            f'#!/bin/sh\n[ "$1" = --version ] && exec {ninja} --version\n'
            f"{ninja} -t commands > {shlex.quote(str(listing))}\nexit 1\n"
        )
        stand_in.chmod(0o755)
        variables = {"PATH": f"{folder}:{os.environ['PATH']}", "TORCH_NO_COMPILER_WRAPPER": "1"}
        command = [sys.executable, "setup.py", "build_ext"]
        subprocess.run(command, cwd=project, env=os.environ | variables, capture_output=True)
        return listing.read_text().splitlines()


def estimate_torch(project: Path, count: int, seed: int) -> float:
    commands = torchs_commands(project)
    sample = random.Random(seed).sample(commands, min(count, len(commands)))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        seconds = [cpu for _, cpu in threads.map(lambda each: timed(each, project), sample)]
    total = statistics.mean(seconds) * len(commands)
    each = ", ".join(f"{value:.0f}" for value in sorted(seconds))
    print(f"| torch, {len(commands)} files, from {len(sample)}: {each} s | | {total:.0f} s |")
    return total


def install(project: Path, site: Path, first_run: str | None) -> float:
    cache = str(site / "cache")
    words = [sys.executable, "-m", "torchwick", "run", "--device-code", "on-demand", "-m", "pip"]
    words += ["install", "--no-build-isolation", "--no-deps", "--target", str(site), "."]
    wall, installing = timed(shlex.join(words), project, TORCHWICK_CACHE_DIR=cache)
    print(f"| `pip install` on demand | {wall:.0f} s | {installing:.0f} s |", flush=True)
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    for label in ("first run", "second run") if first_run else ():
        wall, cpu = timed(first_run or "", site, TORCHWICK_CACHE_DIR=cache, PYTHONPATH=path)
        print(f"| {label} | {wall:.1f} s | {cpu:.1f} s |", flush=True)
    return installing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--site", type=Path, help="a new folder to install into; it is kept")
    parser.add_argument("--first-run", help="a shell command that uses the package and checks it")
    parser.add_argument("--sample", type=int, default=8, help="files that torch compiles")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(f"| {options.project.name} | clock | processor |\n|---|---|---|")
    ours = options.site and install(options.project, options.site.absolute(), options.first_run)
    theirs = options.sample and estimate_torch(options.project, options.sample, options.seed)
    if ours and theirs:
        print(f"| torch ÷ the install | | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
