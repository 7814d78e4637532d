"""Measures batches beside torch's builder in a process pool, and prints a Markdown table.

Every kernel differs from the others. Each figure comes from a fresh process with an empty cache.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import multiprocessing
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import sources
import torchwick
from compare import load_once

Figures = dict[str, float]
SPAWN = multiprocessing.get_context("spawn")


def kernels(kind: str, count: int) -> Iterator[dict[str, Any]]:
    """Kernel N adds N to its result. Ten names serve them all."""
    base, key = (sources.CUDA, "cuda_sources") if kind == "cuda" else (sources.CPU, "cpp_sources")
    for n in range(count):
        text = base[key].replace("y[i];", f"y[i] + {n};").replace("b[i];", f"b[i] + {n};")
        yield base | {"name": f"kernel_{n % 10}", key: text}


def cores() -> int:
    return len(os.sched_getaffinity(0))


def batch(kind: str, count: int, pool: Executor | None = None) -> Figures:
    started, own_started = time.perf_counter(), time.process_time()
    for result in torchwick.build_many(kernels(kind, count), pool):
        if result.error:
            raise result.error
    seconds, own_seconds = time.perf_counter() - started, time.process_time() - own_started
    stored = sum(f.stat().st_size for f in Path(os.environ["TORCHWICK_CACHE_DIR"]).rglob("*"))
    return {
        "seconds": seconds / count,
        "own seconds": own_seconds / count,
        "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
        "stored": stored / count,
    }


def in_process_pool(kind: str, count: int) -> Figures:
    return batch(kind, count, ProcessPoolExecutor(cores(), SPAWN))


def on_ray(kind: str, count: int) -> Figures:
    import ray

    ray.init(num_cpus=cores(), num_gpus=0, include_dashboard=False, log_to_driver=False)
    return batch(kind, count, torchwick.RayExecutor())


def on_dask(kind: str, count: int) -> Figures:
    from distributed import Client

    with Client(n_workers=cores(), threads_per_worker=1, dashboard_address=None) as client:
        return batch(kind, count, client.get_executor(pure=False))


def one_core(kind: str, count: int) -> Figures:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    list(torchwick.build_many(spec | {"name": "first"} for spec in kernels(kind, 1)))
    return batch(kind, count)


def bare_efficiency(kind: str, count: int) -> Figures:
    """What the machine allows: the compiler alone, on one core and then on all."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "bare.cu" if kind == "cuda" else "bare.cpp")
        source.write_text(
            "#include <vector>\n" + (sources.BARE_CUDA if kind == "cuda" else sources.BARE_CPU)
        )

        def compile_one(n: int) -> None:
            program = "nvcc" if kind == "cuda" else "c++"
            subprocess.run([program, "-c", source, "-o", f"{folder}/{n}.o"], check=True)

        def each_takes(jobs: int) -> float:
            started = time.perf_counter()
            with ThreadPoolExecutor(jobs) as threads:
                list(threads.map(compile_one, range(count * jobs)))
            return time.perf_counter() - started

        compile_one(0)
        return {"efficiency": each_takes(1) / each_takes(cores())}


def build_with_torch(spec: dict[str, Any] | None) -> None:
    from torch.utils.cpp_extension import load_inline

    if spec is None:
        time.sleep(2)
    else:
        load_inline(**spec, build_directory=tempfile.mkdtemp(dir=os.environ["TORCHWICK_CACHE_DIR"]))


def torch_pool(kind: str, count: int) -> Figures:
    """Importing torch is not timed."""
    os.environ["TORCH_NO_COMPILER_WRAPPER"] = "1"
    os.environ["PATH"] += f":{Path(sys.executable).parent}"  # for ninja
    with ProcessPoolExecutor(cores(), SPAWN) as pool:
        list(pool.map(build_with_torch, [None] * cores()))
        started = time.perf_counter()
        list(pool.map(build_with_torch, kernels(kind, count)))
        return {"seconds": (time.perf_counter() - started) / count}


def many_modules(kind: str, count: int) -> Figures:
    import torch

    paths = [result.path or "" for result in torchwick.build_many(kernels(kind, count))]
    ones = torch.ones(3, device=kind if kind == "cpu" or torch.cuda.is_available() else "cpu")
    started = time.perf_counter()
    modules = [torchwick.load_library(path) for path in paths]
    seconds = time.perf_counter() - started
    for n, module in enumerate(modules if ones.device.type == kind else []):
        if module.add(ones, ones).tolist() != [n + 2] * 3:
            raise RuntimeError(f"module {n} gave another's result")
    return {"seconds": seconds / count}


def cached_load(kind: str, entries: int) -> Figures:
    """The other entries are copies of the real one's manifest, under other keys."""
    cache, [spec] = os.environ["TORCHWICK_CACHE_DIR"], kernels(kind, 1)
    real = torchwick.build_inline(**spec).parent
    for n in range(entries - len(list(real.parents[1].iterdir()))):
        (folder := real.parents[1] / f"{n:032x}" / real.name).mkdir(parents=True)
        shutil.copy(real / "manifest", folder)
    return {
        "seconds": statistics.median(
            load_once("torchwick", spec, cache, False)["seconds"] for _ in range(5)
        )
    }


def measure(step: Callable[..., Figures], kind: str, count: int, cache: str = "") -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, __file__, "--kind", kind, "--step", step.__name__, str(count)]
        variables = os.environ | {"TORCHWICK_CACHE_DIR": cache or folder}
        figures: Figures = json.loads(subprocess.check_output(command, env=variables))
    return figures


def row(label: str, value: str) -> None:
    print(f"| {label} | {value} |", flush=True)


def compare_throughput(kind: str, sizes: list[int], each_core: int, cache: str) -> None:
    def rate(figures: Figures, jobs: int) -> float:
        return 60 / figures["seconds"] / jobs

    theirs = rate(measure(torch_pool, kind, cores()), cores())
    row("torch in a process pool, kernels a minute a core", f"{theirs:.2f}")
    alone = rate(measure(one_core, kind, 12), 1)
    row("`build_many` on one core, kernels a minute", f"{alone:.1f}")
    for size in sizes:
        figures = measure(batch, kind, size, cache if size == sizes[-1] else "")
        ours = rate(figures, cores())
        row(
            f"{size} builds, kernels a minute a core",
            f"{ours:.1f}: {ours / theirs:.0f} times torch's, {ours / alone:.0%} efficiency",
        )
        row("the caller's peak memory", f"{figures['memory'] / 1e6:.0f} MB")
    row("cache for each kernel", f"{figures['stored'] / 1e6:.2f} MB")
    row("efficiency of the bare compiler", f"{measure(bare_efficiency, kind, 8)['efficiency']:.0%}")
    for label, step, module in (
        ("a process pool", in_process_pool, "multiprocessing"),
        ("Ray", on_ray, "ray"),
        ("Dask", on_dask, "distributed"),
    ):
        if importlib.util.find_spec(module):
            sent = measure(step, kind, each_core * cores())
            ours = rate(sent, cores())
            row(
                f"on {label}, kernels a minute a core", f"{ours:.1f}: {ours / alone:.0%} efficiency"
            )
            row("the caller's processor time for each", f"{sent['own seconds'] * 1e3:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=("cpu", "cuda"), default="cuda")
    parser.add_argument("--sizes", type=int, nargs="*", default=[100, 1000])
    parser.add_argument("--each-core", type=int, default=12, help="builds, with an executor")
    parser.add_argument("--entries", type=int, nargs="*", default=[10, 10000])
    parser.add_argument("--modules", type=int, default=2000)
    parser.add_argument("--step", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        print(json.dumps(globals()[options.step[0]](options.kind, int(options.step[1]))))
        return
    print(f"| {options.kind}, {cores()} cores | |\n|---|---|")
    with tempfile.TemporaryDirectory() as cache:
        if options.sizes:
            compare_throughput(options.kind, options.sizes, options.each_core, cache)
        for entries in options.entries:
            seconds = measure(cached_load, options.kind, entries)["seconds"]
            row(f"cached load among {entries} entries", f"{seconds * 1e3:.1f} ms")
        if options.modules:
            seconds = measure(many_modules, options.kind, options.modules, cache)["seconds"]
            row(
                f"loading each of {options.modules} modules in one process",
                f"{seconds * 1e3:.1f} ms",
            )


if __name__ == "__main__":
    main()
