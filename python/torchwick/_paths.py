"""Paths between Python and the engine, which takes any text as UTF-8 whatever the locale."""

from __future__ import annotations

import os

AnyPath = str | os.PathLike[str]


def to_engine(path: AnyPath) -> str:
    try:
        return os.fsencode(path).decode("utf-8", "surrogateescape")
    except UnicodeEncodeError:  # an ASCII locale; the name on disk is almost surely UTF-8
        return os.fspath(path)


def from_engine(path: str) -> str:
    return os.fsdecode(path.encode("utf-8", "surrogateescape"))
