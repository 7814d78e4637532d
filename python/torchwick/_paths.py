"""Paths between Python and the engine, which takes UTF-8 and forward slashes everywhere."""

from __future__ import annotations

import atexit
import os

AnyPath = str | os.PathLike[str]


def to_engine(path: AnyPath) -> str:
    try:
        return os.fsencode(path).decode("utf-8", "surrogateescape").replace(os.sep, "/")
    except UnicodeEncodeError:  # an ASCII locale; the name on disk is almost surely UTF-8
        return os.fspath(path)


def from_engine(path: str) -> str:
    return os.fsdecode(path.encode("utf-8", "surrogateescape")).replace("/", os.sep)


def remove_at_exit(folder: str) -> None:
    import shutil

    owner = os.getpid()
    atexit.register(lambda: shutil.rmtree(folder, True) if os.getpid() == owner else None)


def folder_until_exit() -> str:
    import tempfile

    remove_at_exit(folder := tempfile.mkdtemp(prefix="torchwick-"))
    return folder
