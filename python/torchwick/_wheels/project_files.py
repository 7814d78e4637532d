"""Which of a project's files go where."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path


def matching(root: Path, patterns: Sequence[str], key: str | None) -> list[str]:
    """Relative paths, each once. A pattern that matches nothing is an error if `key` names it."""
    found: dict[str, None] = {}
    for pattern in patterns:
        is_literal = os.path.lexists(root / pattern)
        paths = [pattern] if is_literal else glob.glob(pattern, root_dir=root, recursive=True)
        if not paths and key:
            raise ValueError(f'{key} has "{pattern}", which matches no file in {root}')
        found |= dict.fromkeys(sorted(map(os.path.normpath, paths)))
    return list(found)


def files_under(root: Path, paths: Iterable[str]) -> Iterator[str]:
    """Folders are opened up, without hidden files and Python's caches."""

    def walk(path: str, above: frozenset[Path]) -> Iterator[str]:
        real = (root / path).resolve()
        if real.is_file():
            yield os.path.normpath(path)
        elif real.is_dir() and real not in above:
            for name in sorted(os.listdir(real)):
                if not name.startswith(".") and name != "__pycache__" and not name.endswith(".pyc"):
                    yield from walk(os.path.join(path, name), above | {real})

    for path in paths:
        yield from walk(path, frozenset())


def is_inside(path: str) -> bool:
    return not os.path.isabs(path) and os.path.normpath(path).split(os.sep)[0] != os.pardir
