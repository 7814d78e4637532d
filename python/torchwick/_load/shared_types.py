"""Lets a module that is being built or opened use the classes that lean modules have bound."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

# In a full binary: the start of the symbols of a bound type, and a message that outlasts `strip`.
_BINDING = b"_ZN8pybind116class_I"
_BINDS_SOMETHING = b'" is already registered!'


def _shared_types() -> list[tuple[str, str, str]]:
    runtime = sys.modules.get("torchwick._runtime")
    return runtime.shared_types() if runtime is not None else []


def _listed(value: object) -> list[Any]:
    if isinstance(value, (str, os.PathLike)):
        return [value] if value else []
    return list(value) if isinstance(value, (list, tuple)) else []


def _source_text(arguments: dict[str, Any]) -> str:
    """The engine reports whatever is wrong with the arguments."""
    texts = _listed(arguments.get("cpp_sources")) + _listed(arguments.get("cuda_sources"))
    for path in _listed(arguments.get("sources")):
        with contextlib.suppress(OSError, TypeError, ValueError):
            if os.path.isfile(os.fspath(path)):
                with open(path, encoding="utf-8", errors="replace") as file:
                    texts.append(file.read())
    return "\n".join(text for text in texts if isinstance(text, str))


def with_borrowed_types(arguments: dict[str, Any]) -> dict[str, Any]:
    """Source that uses a type without binding it needs torch's headers, unless it is told here that
    a lean module has bound that type. See include/lean/torchwick_lean/bound_facts.h."""
    offered = {
        name
        for _, name, extension in _shared_types()
        if extension.rpartition(".")[2] != arguments["name"] and re.fullmatch(r"[\w:]+", name)
    }
    if not offered or arguments["headers"] == "full":
        return arguments
    text = _source_text(arguments)
    bound = re.findall(r"\b(?:class|enum)_\s*<\s*(?:\w*::)*(\w+)", text)
    used = set(re.findall(r"\w+", text)).difference(bound)
    names = sorted(name for name in offered if name.rpartition(":")[2] in used)
    if not names:
        return arguments
    flag = "-DTORCHWICK_BORROWED=" + "+".join(names).replace(":", ".")
    flags = {
        key: [*(_listed(arguments[key]) or arguments[key] or []), flag]
        for key in ("extra_cflags", "extra_cuda_cflags")
    }
    return arguments | flags


def _bound_by(path: str, names: list[str]) -> list[str]:
    import mmap

    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as binary:
        if binary.find(_BINDS_SOMETHING) < 0:
            return []
        is_stripped = binary.find(_BINDING) < 0
        return [name for name in names if is_stripped or binary.find(_BINDING + name.encode()) >= 0]


@contextlib.contextmanager
def free_to_bind(path: str, predecessor: str | None) -> Iterator[None]:
    """While the binary at `path` is opened, pybind11 lets it bind what a lean module has bound."""
    if (runtime := sys.modules.get("torchwick._runtime")) is None:
        yield
        return
    if predecessor is not None:
        runtime.retire_classes(predecessor)
    names = [name for name, _, _ in _shared_types()]
    hidden = _bound_by(path, names) if names else []
    try:
        for name in hidden:
            runtime.hide_type(name)
        yield
    finally:
        for name in hidden:
            runtime.show_type(name)
