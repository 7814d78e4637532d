"""One timed `load_inline` in a fresh process. compare.py runs this and reads the JSON."""

from __future__ import annotations

import importlib
import json
import sys
import time
import timeit

import torch


def main() -> None:
    builder = importlib.import_module(sys.argv[1])
    arguments = json.loads(sys.argv[2])
    started = time.perf_counter()
    try:
        module = builder.load_inline(**arguments)
    except RuntimeError as error:
        if arguments["name"] != "bench_typo" or "epty" not in str(error):
            raise
        print(json.dumps({"seconds": time.perf_counter() - started}))
        return
    figures = {"seconds": time.perf_counter() - started}

    device = "cuda" if "cuda_sources" in arguments else "cpu"
    if device == "cpu" or torch.cuda.is_available():
        x, y = torch.randn(2, 1000, device=device)
        if sys.argv[1].startswith("tvm"):
            module.add(x, y, out := torch.empty_like(x))
        else:
            out = module.add(x, y)
        torch.testing.assert_close(out, x + y)
    if device == "cpu":
        names = {"f": module.take_three, "x": x, "y": y, "z": x + y}
        calls = 200_000
        figures["call"] = (
            min(timeit.repeat("f(x, y, z)", globals=names, number=calls, repeat=5)) / calls
        )
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
