"""Puts torchwick's builder in the place of torch's."""

from __future__ import annotations

import functools
import importlib
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from torchwick._environment import python_abi, unserved_platform
from torchwick._jit import api
from torchwick._jit.builder_changes import remember_builder
from torchwick._jit.builds import active_logger
from torchwick._jit.torch_builder import FOR_PACKAGES, TORCH_BUILDER, originals
from torchwick._reporter import TORCH_LOGGER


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
    remember_builder(module)
    for name in ("load", "load_inline"):
        originals.setdefault(name, getattr(module, name))
        setattr(module, name, _logging_as_torch(getattr(api, name)))
    if "__getattr__" in originals:
        return
    # These import setuptools, so they are looked up only when they are used.
    names = vars(module)
    originals.update({name: names.pop(name) for name in FOR_PACKAGES if name in names})
    theirs = originals["__getattr__"] = names.get("__getattr__")

    def look_up(name: str) -> Any:
        if name in FOR_PACKAGES:
            return getattr(importlib.import_module("torchwick.cpp_extension"), name)
        if theirs is None:
            raise AttributeError(f"module {TORCH_BUILDER!r} has no attribute {name!r}")
        return theirs(name)

    names["__getattr__"] = look_up


class _PatchOnImport:
    """Waits for the import, since a script may first set variables that torch reads then."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != TORCH_BUILDER:
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_patch(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == TORCH_BUILDER:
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


def install_in_build_children(users_path: Sequence[str]) -> None:
    """pip sets PYTHONPATH anew for each child, so our folder is added as the child starts."""
    import json
    import subprocess

    hook = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_pip_hook")
    parent = json.dumps([python_abi(), *map(os.path.abspath, users_path)])
    popen: Any = subprocess.Popen
    original = popen.__init__

    def start(self: Any, *args: Any, env: Mapping[str, str] | None = None, **kwargs: Any) -> None:
        env = dict(os.environ if env is None else env)
        path = os.pathsep.join(filter(None, [hook, env.get("PYTHONPATH")]))
        original(self, *args, env=env | {"PYTHONPATH": path, "TORCHWICK_PARENT": parent}, **kwargs)

    popen.__init__ = start


def install() -> None:
    """Puts torchwick's builders, for JIT builds and setup.py, in `torch.utils.cpp_extension`.

    Names that were already imported from that module stay torch's. On a platform that torchwick
    does not serve, nothing changes.
    """
    if reason := unserved_platform():
        TORCH_LOGGER.info("%s, so torch's builder stays in place", reason)
    elif TORCH_BUILDER in sys.modules:
        _patch(sys.modules[TORCH_BUILDER])
    elif _hook not in sys.meta_path:
        sys.meta_path.insert(0, _hook)
