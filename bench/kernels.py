"""Measures compiling kernel by kernel, and prints Markdown tables.

Without files, it edits one of 16 kernels. Each file that is named is built cold, by this torchwick
and by a peer, and the two binaries' instructions are compared. The peer is plain nvcc with the lean
headers, or another installation of torchwick.
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from device_code import machine_code

BUILD = """
import json, os, sys, time, torchwick
def now(): return time.perf_counter(), sum(os.times()[:4])
before = now()
torchwick.build(**json.loads(sys.argv[1]))
print(json.dumps([end - start for start, end in zip(before, now())]))
"""
MULTIPLY = """
__global__ void multiply_@(const float* a, const float* b, float* c, int n) {
  __shared__ float rows[64][33], columns[32][65];
  float sums[8][8] = {};
  for (int start = 0; start < n; start += 32) {
    for (int i = threadIdx.x; i < 64 * 32; i += 64) {
      rows[i / 32][i % 32] = a[(blockIdx.y * 64 + i / 32) * n + start + i % 32];
      columns[i / 64][i % 64] = b[(start + i / 64) * n + blockIdx.x * 64 + i % 64];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 32 * 64; ++k) {
      sums[k / 8 % 8][k % 8] += rows[threadIdx.x / 8 * 8 + k / 8 % 8][k / 64] *
                                columns[k / 64][threadIdx.x % 8 * 8 + k % 8];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 64; ++i) {
    c[(blockIdx.y * 64 + threadIdx.x / 8 * 8 + i / 8) * n + blockIdx.x * 64 + threadIdx.x % 8 * 8 +
      i % 8] = sums[i / 8][i % 8] + @.0f;
  }
}
"""
ADD = "__global__ void add_@(float* x) { x[threadIdx.x] += @.0f; }\n"


class Seconds(NamedTuple):
    clock: float
    processor: float


def build(arguments: dict[str, Any], cache: str, variables: dict[str, str]) -> Seconds:
    output = subprocess.check_output(
        [sys.executable, "-c", BUILD, json.dumps({"name": "k", "headers": "lean", **arguments})],
        env=os.environ | {"TORCHWICK_CACHE_DIR": cache} | variables,
    )
    return Seconds(*json.loads(output))


def measure_edit(label: str, kernel: str, peer: dict[str, str]) -> None:
    text = "#include <torch/types.h>\n" + "".join(kernel.replace("@", str(n)) for n in range(16))
    cells = []
    for variables in (peer, {"TORCHWICK_KERNEL_JOBS": "1"}):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "k.cu")
            figures = []
            for value in (7, 70, 71, 72):
                source.write_text(text.replace(" 7.0f", f" {value}.0f"))
                figures.append(build({"sources": str(source)}, folder, variables))
        cold, edit = figures[0].processor, statistics.median(f.processor for f in figures[1:])
        clock = statistics.median(f.clock for f in figures[1:])
        cells += [f"{cold:.2f} s", f"{edit:.2f} s ({edit / cold:.0%}), {clock:.2f} s on the clock"]
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def measure_file(file: Path, flags: list[str], peer: dict[str, str]) -> float:
    figures, code = [], []
    for variables in (peer, {}):
        with tempfile.TemporaryDirectory() as folder:
            arguments = {
                "sources": str(file),
                "extra_cuda_cflags": flags,
                "extra_ldflags": ["-Wl,--warn-unresolved-symbols"],
                "output": f"{folder}/k.so",
            }
            figures.append(build(arguments, folder, variables).clock)
            code.append(machine_code(f"{folder}/k.so"))
    kernels = sum(name.startswith(".text") for name in code[0])
    differing = sum(code[0].get(name) != code[1].get(name) for name in {*code[0], *code[1]})
    theirs, ours = figures
    print(f"| {file.name} | {kernels} | {theirs:.2f} s | {ours:.2f} s | {differing} |", flush=True)
    return ours / theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--flags", default="", help="for nvcc")
    parser.add_argument("--peer", metavar="FOLDER", help="where another torchwick is installed")
    parser.add_argument("--arch", default="9.0")
    options = parser.parse_args()
    os.environ["TORCH_CUDA_ARCH_LIST"] = options.arch
    peer = {"TORCHWICK_PLAIN_NVCC": "1"}
    if options.peer:
        peer = {"PYTHONPATH": os.pathsep.join([options.peer, os.environ.get("PYTHONPATH", "")])}
    if not options.files:
        print("| 16 kernels | peer, cold | after an edit | torchwick, cold | after an edit |")
        print("|---|---|---|---|---|")
        measure_edit("matrix products", MULTIPLY, peer)
        measure_edit("of one line", ADD, peer)
        return
    print("| file | kernels | peer | torchwick | sections that differ |\n|---|---|---|---|---|")
    ratios = [measure_file(file, shlex.split(options.flags), peer) for file in options.files]
    print(f"\nAt the median, torchwick takes {statistics.median(ratios):.0%} of the peer's time.")


if __name__ == "__main__":
    main()
