"""One timed NVRTC compile in a fresh process. compare.py runs this and reads the JSON."""

from __future__ import annotations

import json
import sys
import time

import torch
import torch.cuda._utils
import torch.utils.cpp_extension  # torch would otherwise import it inside the timed call

import torchwick


def main() -> None:
    arguments = json.loads(sys.argv[2])
    is_ours = sys.argv[1] == "torchwick"
    if torch.cuda.is_available():
        torch.ones(1, device="cuda").item()
        del arguments["compute_capability"]
        compile_kernel = torchwick.compile_kernel if is_ours else torch.cuda._compile_kernel
    else:
        # Both then stop before loading the kernel.
        compile_kernel = torchwick.compile_kernel if is_ours else torch.cuda._utils._nvrtc_compile
    started = time.perf_counter()
    compile_kernel(**arguments)
    print(json.dumps({"seconds": time.perf_counter() - started}))


if __name__ == "__main__":
    main()
