"""Puts torchwick's builder in the place of torch's."""

from __future__ import annotations

import functools
import importlib
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

from torchwick._environment import python_abi, torch_root, unserved_platform
from torchwick._import_hooks import after_import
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


class _InstallOnArrival:
    def __reduce__(self) -> tuple[Callable[[], None], tuple[()]]:
        return install, ()


def install_in_spawned_children() -> None:
    """multiprocessing unpickles a dictionary in each child before it runs the script there."""
    from multiprocessing import spawn

    original = spawn.get_preparation_data
    spawn.get_preparation_data = lambda name: original(name) | {"torchwick": _InstallOnArrival()}


def _without_torch(words: Any) -> Any:
    """Takes torch out of the command with which pip fills a build's environment.

    That build is shown the user's torch, so another would be downloaded in vain.
    """
    import re

    if not (isinstance(words, list) and "--prefix" in words and "--" in words and torch_root()):
        return words
    start = words.index("--") + 1
    others = [each for each in words[start:] if not re.match(r"(?i)torch(?![\w.-])", each)]
    return [*words[:start], *others] if others else [sys.executable, "-c", ""]


def install_in_build_children(users_path: Sequence[str]) -> None:
    """pip sets PYTHONPATH anew for each child, so our folder is added as the child starts."""
    import json
    import subprocess

    hook = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_pip_hook")
    parent = json.dumps([python_abi(), *map(os.path.abspath, users_path)])
    popen: Any = subprocess.Popen
    original = popen.__init__

    def start(
        self: Any, args: Any, *rest: Any, env: Mapping[str, str] | None = None, **kwargs: Any
    ) -> None:
        env = dict(os.environ if env is None else env)
        path = os.pathsep.join(filter(None, [hook, env.get("PYTHONPATH")]))
        env |= {"PYTHONPATH": path, "TORCHWICK_PARENT": parent}
        original(self, _without_torch(args), *rest, env=env, **kwargs)

    popen.__init__ = start


def install() -> None:
    """Puts torchwick's builders, for JIT builds and setup.py, in `torch.utils.cpp_extension`.

    Names that were already imported from that module stay torch's. On a platform that torchwick
    does not serve, nothing changes.
    """
    if reason := unserved_platform():
        TORCH_LOGGER.info("%s, so torch's builder stays in place", reason)
    else:
        # A script may yet set variables that torch reads as it is imported.
        after_import(TORCH_BUILDER, _patch)
