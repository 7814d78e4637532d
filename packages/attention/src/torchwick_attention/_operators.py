"""Fake kernels and autograd for the operators that the binary registers.

A backward operator takes `dout`, `out` and `lse`, and then its forward operator's arguments.
"""

from __future__ import annotations

import importlib
from typing import Any

import torch
from torch import Tensor

importlib.import_module("torchwick_attention._C")
ops = torch.ops.torchwick_attention


def _fake_forward(q: Tensor, *_: object) -> tuple[Tensor, Tensor]:
    *batch, length, heads, _dim = q.shape
    return q.new_empty(q.shape), q.new_empty((*batch, heads, length), dtype=torch.float32)


def _fake_backward(*arguments: Any) -> tuple[Tensor, ...]:
    return tuple(each.new_empty(each.shape) for each in arguments[3:6])


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    tensors = [each for each in inputs if isinstance(each, Tensor)]
    ctx.save_for_backward(*output, *tensors)
    ctx.others = inputs[len(tensors) :]
    ctx.mark_non_differentiable(output[1])


def _refuse(*_: object) -> None:
    raise NotImplementedError("torchwick_attention has no second derivatives")


def _register(forward: Any, backward: Any) -> None:
    def differentiate(ctx: Any, dout: Tensor, _dlse: Tensor) -> tuple[Tensor | None, ...]:
        arguments = (*ctx.saved_tensors, *ctx.others)
        return *backward(dout, *arguments), *[None] * (len(arguments) - 5)

    torch.library.register_fake(forward, _fake_forward)
    torch.library.register_fake(backward, _fake_backward)
    torch.library.register_autograd(forward, differentiate, setup_context=_save)
    torch.library.register_autograd(backward, _refuse)


_register(ops.fwd.default, ops.bwd.default)
_register(ops.varlen_fwd.default, ops.varlen_bwd.default)
