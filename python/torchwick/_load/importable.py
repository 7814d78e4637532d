"""Lets a loaded module be imported by name and its functions be pickled, in spawned workers too.

A spawned worker inherits `sys.path`. So this process puts a folder at the end of it, which holds
for each name a copy of `by_name.py` and the binary's path. Being last, it hides no module.
"""

from __future__ import annotations

import contextlib
import copyreg
import importlib.util
import os
import sys
from collections.abc import Callable
from functools import partial
from types import BuiltinFunctionType, ModuleType
from typing import Any

from torchwick._paths import folder_until_exit

Reopen = Callable[[str, str], ModuleType]

_STUB = os.path.join(os.path.dirname(os.path.abspath(__file__)), "by_name.py")

# A forked child must not change its parent's folder.
_folders: dict[int, str] = {}
_latest: dict[str, ModuleType] = {}
# By the identity of a function's `__self__`, which the module keeps alive.
_owners: dict[int, ModuleType] = {}


def _reduce_record(reopen: Reopen, record: Any) -> Any:
    """A function pickles as an attribute of this. The path tells two builds of one name apart."""
    if (module := _owners.get(id(record))) is None:
        return record.__reduce_ex__(2)
    return reopen, (module.__name__, module.__file__)


def _write(path: str, content: bytes) -> None:
    with open(draft := f"{path}.new", "wb") as file:
        file.write(content)
    os.replace(draft, path)


def _add_to_path(name: str, binary: str) -> None:
    folder = _folders.get(os.getpid())
    if folder is None or not os.path.isdir(folder):
        folder = _folders[os.getpid()] = folder_until_exit()
    if folder not in sys.path:
        inherited = [i for i, entry in enumerate(sys.path) if _is_such_folder(entry)]
        sys.path.insert(min(inherited, default=len(sys.path)), folder)
        _write(os.path.join(folder, ".torchwick"), b"")
    _write(os.path.join(folder, f"{name}.binary"), os.fsencode(binary))
    with open(_STUB, "rb") as stub:
        _write(os.path.join(folder, f"{name}.py"), stub.read())
    sys.path_importer_cache.pop(folder, None)


def _is_such_folder(entry: str) -> bool:
    return "torchwick-" in str(entry) and os.path.isfile(os.path.join(entry, ".torchwick"))


def _is_free(name: str) -> bool:
    """Whether the name is no other module's."""
    if name in sys.modules:
        return sys.modules[name] is _latest.get(name)
    spec = importlib.util.find_spec(name)
    return spec is None or _is_such_folder(os.path.dirname(spec.origin or ""))


def make_importable(module: ModuleType, reopen: Reopen) -> None:
    """Whoever unpickles one of its functions calls `reopen` with its name and its path."""
    name = module.__name__
    if _latest.get(name) is module:
        return
    for function in vars(module).values():
        if isinstance(function, BuiltinFunctionType) and not isinstance(
            function.__self__, ModuleType
        ):
            _owners[id(function.__self__)] = module
            copyreg.pickle(type(function.__self__), partial(_reduce_record, reopen))
    if _is_free(name):
        sys.modules[name] = module
    _latest[name] = module
    # Only a worker's `import` is lost if there is no room for the folder.
    with contextlib.suppress(OSError):
        _add_to_path(name, str(module.__file__))
