"""Times calls of a lean extension on the direct route and on the slower ones, beside a full build.

python bench/routes.py
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import timeit
from typing import Any

SOURCE = """
void take_three(torch::Tensor x, torch::Tensor y, torch::Tensor z) {}
torch::Tensor add(torch::Tensor x, torch::Tensor y) { return x + y; }
"""
CALLS = ["take_three(x, y, z)", "add(x, y)"]
# Each route's headers, and what is hidden from the runtime.
ROUTES = {
    "torch's headers": ("full", ""),
    "direct": ("lean", ""),
    "direct, beside a feature that is slow": ("lean", "indices"),
    "no private symbol": ("lean", "symbols"),
}
ROUNDS = 5


def time_calls(headers: Any) -> list[float]:
    import torch

    import torchwick

    module = torchwick.load_inline(
        "routes", SOURCE, functions=["take_three", "add"], extra_cflags=["-O2"], headers=headers
    )
    names = vars(module) | {name: torch.ones(1) for name in "xyz"}
    return [
        min(timeit.repeat(call, globals=names, number=5000, repeat=20)) / 5000 for call in CALLS
    ]


def main() -> None:
    if sys.argv[1:]:
        print(json.dumps(time_calls(sys.argv[1])))
        return
    times: dict[str, list[list[float]]] = {route: [] for route in ROUTES}
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(ROUNDS):
            for route, (headers, without) in ROUTES.items():
                settings = {"CACHE_DIR": cache, "PCH": "0", "WITHOUT": without}
                variables = os.environ | {
                    f"TORCHWICK_{key}": text for key, text in settings.items()
                }
                printed = subprocess.check_output(
                    [sys.executable, __file__, headers], env=variables
                )
                times[route].append(json.loads(printed))
    print("| |", " | ".join(f"`{call}`" for call in CALLS), "|")
    for route, rounds in times.items():
        best = (f"{min(column) * 1e9:,.0f} ns" for column in zip(*rounds, strict=True))
        print(f"| {route} |", " | ".join(best), "|")


if __name__ == "__main__":
    main()
