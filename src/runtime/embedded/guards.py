"""Context managers in place of torch's C++ guards. Each is given already entered."""

import contextlib
from typing import Any

import torch


def _entered(manager: Any) -> Any:
    manager.__enter__()
    return manager


def inference(on: bool) -> Any:
    return _entered(torch.inference_mode(on))


def below_autograd(_: None) -> Any:
    return _entered(torch._C._AutoDispatchBelowAutograd())


def below_views(_: None) -> Any:
    return _entered(torch._C._AutoDispatchBelowADInplaceOrView())


def for_factories(_: None) -> Any:
    return _entered(getattr(torch._C, "_AutoDispatchBelowADInplaceOrView", torch.no_grad)())


def unobserved(_: None) -> Any:
    return _entered(getattr(torch._C, "_DisableTorchDispatch", contextlib.nullcontext)())


def key_bits(names: str) -> int:
    bits = 0
    for name in names.split():
        bits |= torch.DispatchKeySet(torch._C._parse_dispatch_key(name)).raw_repr()
    return bits


def without_keys(bits: int) -> Any:
    return _entered(torch._C._ExcludeDispatchKeyGuard(torch.DispatchKeySet.from_raw_repr(bits)))
