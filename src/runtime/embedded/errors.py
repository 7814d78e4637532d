"""Errors and warnings, for a torch that does not export its ways of turning them into Python's."""

import builtins
import functools
import threading
from collections.abc import Callable
from typing import Any

import torch

_libraries: dict[str, Any] = {}
_pending = threading.local()


def fail(name: str, message: str) -> None:
    raise (getattr(builtins, name, None) or getattr(torch, name, RuntimeError))(message)


def define_thrower(space: str) -> bool:
    """False if it is already there."""
    if space in _libraries:
        return False
    _libraries[space] = torch.library.Library(space, "DEF")
    _libraries[space].define("throw_again() -> ()")
    return True


def call_thrower(space: str) -> None:
    # Unlike a plain call, this reaches the kernel without any dispatch mode seeing it.
    getattr(torch.ops, space).throw_again.default.decompose()


@functools.cache
def _one_element() -> Any:
    return torch.frombuffer(bytearray(1), dtype=torch.uint8)


def call_from_torch_binding(function: Callable[[int], int]) -> None:
    """Like torch's other methods, `apply_` gathers C++'s warnings and issues them at its end."""
    with torch.DisableTorchFunction():
        _one_element().apply_(function)


def prepare_raiser(space: str, error: BaseException) -> None:
    """The operator `raise_again` then raises this, when this thread next calls it."""

    def raise_again() -> None:
        raise vars(_pending).pop("error")

    _pending.error = error
    if space not in _libraries:
        library = _libraries[space] = torch.library.Library(space, "DEF")
        library.define("raise_again() -> ()")
        library.impl("raise_again", raise_again, "CompositeExplicitAutograd")
