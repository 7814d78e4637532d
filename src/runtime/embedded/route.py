"""Every call that the runtime makes into torch's Python API for a binary's code starts here."""

import contextlib
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import torch


class Unreachable:
    """The result of a function that needs a name which this torch does not have."""

    def __init__(self, feature: str) -> None:
        self.feature = feature


def _is_raised_by_the_runtime(error: AttributeError) -> bool:
    """And not by other Python code that torch has called, such as a tensor subclass."""
    trace = error.__traceback__
    while trace is not None:
        code = trace.tb_frame.f_code
        if not code.co_filename.startswith("<torchwick") and code.co_name != "__getattr__":
            return False
        trace = trace.tb_next
    return True


def run(function: Callable[..., Any], arguments: list[Any]) -> Any:
    try:
        if hasattr(function, "runs_users_code"):
            return function(*arguments)
        with torch.DisableTorchFunction():
            return function(*arguments)
    except AttributeError as error:
        if not _is_raised_by_the_runtime(error):
            raise
        module = function.__module__.rpartition(".")[2]
        return Unreachable(f"{module}.{function.__name__} ({error})")


def hide_from_dynamo(function: Any) -> None:
    """torch.compile would otherwise trace it, and all that it calls, after a graph break."""
    with contextlib.suppress(AttributeError):
        frames = torch._C._dynamo.eval_frame
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))


def hide_module_from_dynamo(module: ModuleType) -> None:
    for each in vars(module).values():
        if isinstance(each, FunctionType) and each.__module__ == module.__name__:
            hide_from_dynamo(each)


def dictionary(keys_and_values: list[Any]) -> dict[Any, Any]:
    return dict(zip(keys_and_values[::2], keys_and_values[1::2], strict=True))


def keys_and_values(mapping: dict[Any, Any]) -> tuple[Any, ...]:
    return tuple(each for item in mapping.items() for each in item)
