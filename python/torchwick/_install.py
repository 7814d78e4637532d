"""Puts torchwick's builder in the place of torch's."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from torchwick import _api
from torchwick._jit import active_logger
from torchwick._reporter import TORCH_LOGGER
from torchwick._site import unserved_platform

_TARGET = "torch.utils.cpp_extension"
_originals: dict[str, Callable[..., Any]] = {}


def torch_function(name: str) -> Callable[..., Any]:
    """torch's own `load` or `load_inline`, whether or not it has been replaced."""
    module = importlib.import_module(_TARGET)
    return _originals.get(name, getattr(module, name))


def _logging_as_torch(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def replacement(*args: Any, **kwargs: Any) -> Any:
        token = active_logger.set(TORCH_LOGGER)
        try:
            return function(*args, **kwargs)
        finally:
            active_logger.reset(token)

    return replacement


def _patch(module: ModuleType) -> None:
    for name in ("load", "load_inline"):
        _originals.setdefault(name, getattr(module, name))
        setattr(module, name, _logging_as_torch(getattr(_api, name)))


class _PatchOnImport:
    """Waits for the import, since a script may first set variables that torch reads then."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != _TARGET:
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_patch(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == _TARGET:
                    _patch(module)

            spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec


_hook = _PatchOnImport()


class _InstallOnArrival:
    def __reduce__(self) -> tuple[Callable[[], None], tuple[()]]:
        return install, ()


def install_in_spawned_children() -> None:
    """multiprocessing unpickles a dictionary in each child before it runs the script there."""
    from multiprocessing import spawn

    original = spawn.get_preparation_data
    spawn.get_preparation_data = lambda name: original(name) | {"torchwick": _InstallOnArrival()}


def install() -> None:
    """Makes `torch.utils.cpp_extension.load` and `load_inline` torchwick's, in this process.

    Names that were already imported from that module stay torch's. On a platform that torchwick
    does not serve, nothing changes.
    """
    if reason := unserved_platform():
        TORCH_LOGGER.info("%s, so torch's builder stays in place", reason)
    elif _TARGET in sys.modules:
        _patch(sys.modules[_TARGET])
    elif _hook not in sys.meta_path:
        sys.meta_path.insert(0, _hook)
