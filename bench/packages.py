"""Builds examples/setup-py's wheel with torch's BuildExtension and torchwick's, and prints a table.

Each build is one `setup.py bdist_wheel`, timed as a whole process. The two differ in the import
line alone.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent / "examples" / "setup-py"
BUILDERS = {
    "torch": ("torch.utils.cpp_extension", "auto"),
    "torchwick": ("torchwick.cpp_extension", "auto"),
    "torchwick, full headers": ("torchwick.cpp_extension", "full"),
}


def build(root: Path, headers: str) -> tuple[float, int]:
    """The seconds that it took, and how many files it compiled."""
    variables = {
        "TORCHWICK_CACHE_DIR": str(root.parent / "cache"),
        "TORCHWICK_HEADERS": headers,
        "TORCH_NO_COMPILER_WRAPPER": "1",
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",  # torch needs ninja
    }
    command = [sys.executable, "setup.py", "bdist_wheel"]
    started = time.perf_counter()
    done = subprocess.run(
        command, cwd=root, env=os.environ | variables, capture_output=True, text=True
    )
    seconds = time.perf_counter() - started
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)
    compiles = r"^(\[\d+/\d+\] |torchwick: compiling )"
    return seconds, len(re.findall(compiles, done.stdout + done.stderr, re.MULTILINE))


def cold_then_edited(module: str, headers: str) -> tuple[float, float, int]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(shutil.copytree(EXAMPLE, Path(folder, "project")))
        setup = root / "setup.py"
        setup.write_text(setup.read_text().replace("torchwick.cpp_extension", module))
        cold = build(root, headers)[0]
        with open(root / "csrc" / "row_norms.cpp", "a") as source:
            source.write("int edited() { return 1; }\n")
        return cold, *build(root, headers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    samples = [[cold_then_edited(*how) for how in BUILDERS.values()] for _ in range(rounds)]
    medians = [
        [statistics.median(figures) for figures in zip(*runs, strict=True)]
        for runs in zip(*samples, strict=True)
    ]
    print("| | first wheel | torch ÷ this | after editing one file | files compiled then |")
    print("|---|---|---|---|---|")
    for name, (cold, edited, files) in zip(BUILDERS, medians, strict=True):
        ratio = medians[0][0] / cold
        print(f"| {name} | {cold:.2f} s | {ratio:.1f} | {edited:.2f} s | {files:.0f} of 2 |")


if __name__ == "__main__":
    main()
