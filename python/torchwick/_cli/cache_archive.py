"""Moves built entries between caches, in a zip file.

Format 1 has `torchwick-cache.json`, which gives the format and the number of entries, and for each
entry N the files `N/manifest` and `N/NAME` as they are in the cache.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from torchwick import _core
from torchwick._paths import from_engine, to_engine

_FORMAT = 1
_INDEX = "torchwick-cache.json"
_MEMBER = re.compile(r"(0|[1-9][0-9]{0,8})/(\w[\w.+-]{0,250}|[+-][\w.+-]{0,250})", re.ASCII)


def _is_archive(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return _INDEX in archive.namelist()
    except zipfile.BadZipFile:
        return path.stat().st_size == 0


def _is_worth_moving(notes: dict[str, str], with_objects: bool) -> bool:
    """What is known of this machine's compilers is not, and nor is a precompiled header."""
    is_object = notes.get("kind") == "object" and notes.get("name") != "extension.h"
    return notes.get("kind") in ("binary", "fatbin") or (with_objects and is_object)


def export_cache(path: Path, with_objects: bool) -> int:
    """Gives the number of entries. One that is damaged, or is pruned meanwhile, is left out."""
    if path.exists() and not (path.is_file() and _is_archive(path)):
        raise ValueError(f"{path} exists and is not an exported cache; remove it or choose another")
    path.parent.mkdir(parents=True, exist_ok=True)
    count = 0
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            # The oldest goes first, so that it is still the oldest after an import.
            for entry in reversed(_core.Cache().entries()):
                if not _is_worth_moving(dict(entry.notes), with_objects):
                    continue
                try:
                    _core.Cache.verify(entry.folder)
                    files = sorted(Path(from_engine(entry.folder)).iterdir())
                    contents = {file.name: file.read_bytes() for file in files}
                except (ValueError, OSError):
                    continue
                for name, content in contents.items():
                    archive.writestr(f"{count}/{name}", content)
                count += 1
            archive.writestr(_INDEX, json.dumps({"format": _FORMAT, "entries": count}))
        draft.replace(path)
    return count


def _unpack(archive: zipfile.ZipFile, folder: Path, limit: int) -> list[Path]:
    if any(member.header_offset < 0 for member in archive.infolist()):
        raise zipfile.BadZipFile("its start is missing")
    index = json.loads(archive.read(_INDEX)) if _INDEX in archive.namelist() else None
    if not isinstance(index, dict) or not isinstance(index.get("format"), int):
        raise ValueError("was not made by `torchwick cache export`")
    if index["format"] > _FORMAT:
        raise ValueError("was made by a newer torchwick; upgrade torchwick")
    members = [member for member in archive.infolist() if member.filename != _INDEX]
    # Files take whole blocks, and a full cache is pruned to four fifths of its limit.
    if (size := sum(member.file_size + 2 * 4096 for member in members) * 5 // 4) > limit:
        raise ValueError(
            f"needs a cache of {_core.format_size(size)}, and this one's limit is "
            f"{_core.format_size(limit)}; raise TORCHWICK_CACHE_SIZE"
        )
    for member in members:
        if not _MEMBER.fullmatch(member.filename):
            raise ValueError(f"has {member.filename!r}, which is no file of an entry")
        # Whatever kind of file a member claims to be, it becomes a plain one.
        (file := folder / member.filename).parent.mkdir(exist_ok=True)
        with archive.open(member) as source, file.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        file.chmod(file.stat().st_mode | (file.stat().st_mode & 0o444) >> 2)
    entries = sorted(folder.iterdir(), key=lambda entry: int(entry.name))
    if len(entries) != index.get("entries"):
        raise ValueError(f"has {len(entries)} entries, and should have {index.get('entries')}")
    for entry in entries:
        _core.Cache.verify(to_engine(entry))
    return entries


@contextlib.contextmanager
def _draft_in(cache: _core.Cache) -> Iterator[Path]:
    """It is named as the engine's drafts are, so that a prune removes it if this is killed."""
    folder = Path(from_engine(cache.root), "v1", "drafts", os.urandom(8).hex())
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def import_cache(path: Path) -> tuple[int, int]:
    """Gives how many entries were added, and how many it has. A fault in any means that none is."""
    cache = _core.Cache()
    with path.open("rb") as file, _draft_in(cache) as folder:
        try:
            with zipfile.ZipFile(file) as archive:
                entries = _unpack(archive, folder, cache.limit)
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            RuntimeError,
            json.JSONDecodeError,
        ) as error:
            raise ValueError(
                f"{path} is damaged or is not an exported cache ({error}); nothing was imported"
            ) from None
        except ValueError as error:
            raise ValueError(f"{path} {error}; nothing was imported") from None
        return sum(cache.take_in(to_engine(entry)) for entry in entries), len(entries)
