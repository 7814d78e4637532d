"""Times torchwick_attention beside torch's flash and cuDNN back ends, and prints a table.

The inputs are bfloat16, with batch 2 and 16 heads. A forward pass counts 4 * length^2 * dim
operations for each head, a backward pass 2.5 times that, and a causal one half.
"""

from __future__ import annotations

import argparse
import statistics
from collections.abc import Callable
from functools import partial

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from torchwick_attention import flash_attn_func

BATCH, HEADS, CALLS = 2, 16, 10
Attention = Callable[..., torch.Tensor]


def seconds(work: Callable[[], object]) -> float:
    work()
    samples = []
    for _ in range(3):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(CALLS):
            work()
        end.record()
        end.synchronize()
        samples.append(start.elapsed_time(end) / 1000 / CALLS)
    return float(statistics.median(samples))


def torchs(backend: SDPBackend, *inputs: torch.Tensor, causal: bool) -> torch.Tensor:
    with sdpa_kernel(backend):
        q, k, v = (x.transpose(1, 2) for x in inputs)
        return scaled_dot_product_attention(q, k, v, is_causal=causal).transpose(1, 2)


def teraflops(function: Attention, length: int, dim: int, causal: bool) -> tuple[float, float]:
    shape = (BATCH, length, HEADS, dim)
    *inputs, dout = (torch.randn(shape, dtype=torch.bfloat16, device="cuda") for _ in range(4))
    forward = seconds(lambda: function(*inputs, causal=causal))
    out = function(*(x.requires_grad_() for x in inputs), causal=causal)
    backward = seconds(lambda: torch.autograd.grad(out, inputs, dout, retain_graph=True))
    work = 4 * BATCH * HEADS * length**2 * dim / (2 if causal else 1) / 1e12
    return work / forward, 2.5 * work / backward


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lengths", nargs="*", type=int, default=[512 << n for n in range(6)])
    backends = (SDPBackend.FLASH_ATTENTION, SDPBackend.CUDNN_ATTENTION)
    functions: list[Attention] = [flash_attn_func, *(partial(torchs, each) for each in backends)]
    lengths = parser.parse_args().lengths
    print("| | length | torchwick_attention | flash | cuDNN | ÷ flash | ÷ cuDNN |")
    print("|---" * 7 + "|")
    for dim, causal in ((64, False), (128, False), (128, True)):
        for length in lengths:
            ours, *others = (teraflops(function, length, dim, causal) for function in functions)
            cells = [f"dim {dim}{', causal' * causal}", f"{length:,}"]
            cells += [f"{forward:.0f} / {backward:.0f}" for forward, backward in (ours, *others)]
            cells += [f"{ours[0] / other[0]:.2f} / {ours[1] / other[1]:.2f}" for other in others]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
