"""Context managers in place of torch's C++ guards. Each is given already entered."""

import contextlib
from typing import Any

import torch


def _entered(manager: Any) -> Any:
    manager.__enter__()
    return manager


def inference(on: bool) -> Any:
    return _entered(torch.inference_mode(on))


def below_autograd(_: bool) -> Any:
    return _entered(torch._C._AutoDispatchBelowAutograd())


def below_views(_: bool) -> Any:
    return _entered(torch._C._AutoDispatchBelowADInplaceOrView())


def for_factories(_: bool) -> Any:
    return _entered(getattr(torch._C, "_AutoDispatchBelowADInplaceOrView", torch.no_grad)())


def unobserved(_: bool) -> Any:
    return _entered(getattr(torch._C, "_DisableTorchDispatch", contextlib.nullcontext)())
