"""Runs torchwick beside torch.utils.cpp_extension and prints a Markdown table.

Both get the same source and flags. Each load is a fresh process, timed from the call of
`load_inline` to its return. A cold load has an empty cache, so probing the toolchain counts.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import psutil

import sources

TORCH = "torch.utils.cpp_extension"
TVM = "tvm_ffi.cpp"
CACHED_LOADS = 5
Samples = defaultdict[tuple[str, str], list[float]]

# label, unit, factor from the measured unit
ROWS = {
    "cpu cold": ("cold CPU build", "s", 1.0),
    "cpu later": ("a new CPU build, with a cache in use", "s", 1.0),
    "cuda cold": ("cold CUDA build", "s", 1.0),
    "cuda later": ("a new CUDA build, with a cache in use", "s", 1.0),
    "cuda memory": ("peak memory of that build", "MB", 1e-6),
    "cpu cached": ("cached CPU load in a new process", "ms", 1e3),
    "cuda cached": ("cached CUDA load in a new process", "ms", 1e3),
    "cpu call": ("call with three tensors, default flags", "ns", 1e9),
    "optimised call": ("call with three tensors, `-O2`", "ns", 1e9),
    "full cold": ("cold CPU build with full headers", "s", 1.0),
    "second cold": ("then another extension with full headers", "s", 1.0),
    "typo cold": ("report of a misspelt name in the CUDA source", "s", 1.0),
    "kernel cold": ("cold `compile_kernel`", "ms", 1e3),
}


def compilers_memory(process: psutil.Popen) -> int:
    total = 0
    with contextlib.suppress(psutil.Error):
        for child in process.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                total += child.memory_info().rss
    return total


def load_once(builder: str, arguments: dict[str, Any], cache: str, watch: bool) -> dict[str, float]:
    variables = {
        "TORCH_EXTENSIONS_DIR": cache,
        "TORCHWICK_CACHE_DIR": cache,
        "TVM_FFI_CUDA_ARCH_LIST": os.environ.get("TORCH_CUDA_ARCH_LIST", "9.0"),
        "TORCH_NO_COMPILER_WRAPPER": "1",
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",  # torch needs ninja
    }
    if builder == TVM:
        arguments = arguments | {"build_directory": cache}
    script = "one_kernel.py" if "kernel_name" in arguments else "one_load.py"
    command = [
        sys.executable,
        str(Path(__file__).with_name(script)),
        builder,
        json.dumps(arguments),
    ]
    with tempfile.TemporaryFile("w+") as errors:
        process = psutil.Popen(
            command, env=os.environ | variables, stdout=subprocess.PIPE, stderr=errors
        )
        peak = 0
        while watch and process.poll() is None:
            peak = max(peak, compilers_memory(process))
            time.sleep(0.05)
        output = process.communicate()[0]
        if process.returncode != 0:
            errors.seek(0)
            sys.exit(f"{builder} failed:\n{errors.read()}")
    figures: dict[str, float] = json.loads(output)
    return figures | {"memory": peak}


def measure(case: str, builder: str, arguments: dict[str, Any], samples: Samples) -> None:
    with tempfile.TemporaryDirectory() as cache:
        cold = load_once(builder, arguments, cache, watch=case == "cuda")
        print(f"{case}, {builder}: {cold['seconds']:.2f} s", file=sys.stderr)
        for figure, value in cold.items():
            samples[f"{case} {figure.replace('seconds', 'cold')}", builder].append(value)
        if case == "full":
            started = time.perf_counter()
            while Path(cache, "v1/drafts/header/running").exists():
                time.sleep(0.1)
            print(f"the header took {time.perf_counter() - started:.1f} s more", file=sys.stderr)
            second = load_once(builder, sources.OTHER_CPU | {"headers": "full"}, cache, watch=False)
            samples["second cold", builder].append(second["seconds"])
            print(f"second, {builder}: {second['seconds']:.2f} s", file=sys.stderr)
        if case in ("cpu", "cuda") and builder == "torchwick":
            # The second build precompiles the standard headers.
            for number in (2, 3):
                other = arguments | {"name": f"{arguments['name']}{number}"}
                later = load_once(builder, other, cache, watch=False)
            samples[f"{case} later", builder].append(later["seconds"])
        elif case in ("cpu", "cuda"):  # the others keep nothing for another extension
            samples[f"{case} later", builder].append(cold["seconds"])
        # Cached loads are cheap, so only the first cold build is followed by them.
        while f"{case} cached" in ROWS and len(samples[f"{case} cached", builder]) < CACHED_LOADS:
            samples[f"{case} cached", builder].append(
                load_once(builder, arguments, cache, watch=False)["seconds"]
            )


def floor(compile_command: list[str], file: str, text: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, file).write_text(text)
        started = time.perf_counter()
        subprocess.run([*compile_command, "-c", file, "-o", "bare.o"], cwd=folder, check=True)
        subprocess.run(["c++", "-shared", "bare.o", "-o", "bare.so"], cwd=folder, check=True)
        return time.perf_counter() - started


def print_table(samples: Samples) -> None:
    print("| | torch | torchwick | torch ÷ torchwick | tvm-ffi | compilers' floor |")
    print("|---" * 6 + "|")
    for row, (label, unit, factor) in ROWS.items():
        if not samples[row, TORCH]:
            continue
        values = [
            statistics.median(samples[row, who] or [0]) * factor
            for who in (TORCH, "torchwick", TVM, "floor")
        ]
        theirs, ours, tvm, least = (
            f"{v:,.{2 if v < 10 else 1 if v < 100 else 0}f} {unit}" if v else "" for v in values
        )
        print(f"| {label} | {theirs} | {ours} | {values[0] / values[1]:.2f} | {tvm} | {least} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="cold builds by torch in each case")
    parser.add_argument("--arch", default="9.0")
    options = parser.parse_args()
    os.environ["TORCH_CUDA_ARCH_LIST"] = options.arch
    nvcc = shutil.which("nvcc", path=f"{os.environ.get('CUDA_HOME')}/bin") or shutil.which("nvcc")
    cases = {"cpu": sources.CPU} | ({"cuda": sources.CUDA} if nvcc else {})

    has_tvm = importlib.util.find_spec("tvm_ffi") is not None

    samples: Samples = defaultdict(list)
    for _ in range(options.rounds):
        for case, arguments in cases.items():
            measure(case, TORCH, arguments, samples)
            if case == "cpu":
                measure("full", "torchwick", arguments | {"headers": "full"}, samples)
            if has_tvm:
                measure(case, TVM, sources.TVM_CPU if case == "cpu" else sources.TVM_CUDA, samples)
            for _ in range(3):
                measure(case, "torchwick", arguments | {"headers": "lean"}, samples)
        measure("second", TORCH, sources.OTHER_CPU, samples)
        if nvcc:
            kernel = sources.KERNEL | {"compute_capability": options.arch.replace(".", "")}
            for builder in (TORCH, "torchwick"):
                measure("typo", builder, sources.TYPO, samples)
            for builder in (TORCH, "torchwick") * 5:
                measure("kernel", builder, kernel, samples)
        for _ in range(3):
            samples["cpu cold", "floor"].append(
                floor(["c++", "-fPIC"], "bare.cpp", sources.BARE_CPU)
            )
            if nvcc:
                command = [nvcc, "-Xcompiler=-fPIC", f"-arch=sm_{options.arch.replace('.', '')}"]
                samples["cuda cold", "floor"].append(floor(command, "bare.cu", sources.BARE_CUDA))
    for builder in (TORCH, "torchwick"):
        measure("optimised", builder, sources.CPU | {"extra_cflags": ["-O2"]}, samples)
    samples["full cold", TORCH] = samples["cpu cold", TORCH]
    samples["optimised call", TVM] = samples.pop(("cpu call", TVM), [])  # -O2 is its default
    print_table(samples)


if __name__ == "__main__":
    main()
