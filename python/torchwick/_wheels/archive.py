"""Packs folders into archives whose bytes depend on nothing but the files' names and contents."""

from __future__ import annotations

import base64
import csv
import gzip
import hashlib
import io
import os
import stat
import tarfile
import time
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

_FIRST_ZIP_TIME = 315532800


def _timestamp() -> int:
    text = os.environ.get("SOURCE_DATE_EPOCH", "").strip() or "0"
    if not text.isdecimal() or int(text) >= 2**32:
        raise ValueError(f'SOURCE_DATE_EPOCH is "{text}"; give the seconds since 1970')
    return max(int(text), _FIRST_ZIP_TIME)


def _mode(path: Path) -> int:
    return 0o755 if path.stat().st_mode & stat.S_IXUSR else 0o644


def digest_of(source: IO[bytes], algorithm: str, copy: IO[bytes] | None = None) -> bytes:
    hasher = hashlib.new(algorithm)
    while block := source.read(1 << 20):
        hasher.update(block)
        if copy is not None:
            copy.write(block)
    return hasher.digest()


def record_hash(source: IO[bytes], algorithm: str, copy: IO[bytes] | None = None) -> str:
    digest = base64.urlsafe_b64encode(digest_of(source, algorithm, copy))
    return f"{algorithm}={digest.rstrip(b'=').decode()}"


def pack_wheel(stage: Path, dist_info: str, target: Path) -> None:
    def member(name: str, mode: int) -> zipfile.ZipInfo:
        info = zipfile.ZipInfo(name, time.gmtime(_timestamp())[:6])
        info.external_attr = (stat.S_IFREG | mode) << 16
        info.compress_type = zipfile.ZIP_DEFLATED
        return info

    record_name = f"{dist_info}/RECORD"
    names = {path.relative_to(stage).as_posix() for path in stage.rglob("*") if path.is_file()}
    rows = []
    with zipfile.ZipFile(target, "w") as wheel:
        for name in sorted(names - {record_name}, key=lambda n: (n.startswith(dist_info), n)):
            info = member(name, _mode(stage / name))
            info.file_size = (stage / name).stat().st_size
            with open(stage / name, "rb") as source, wheel.open(info, "w") as copy:
                rows.append((name, record_hash(source, "sha256", copy), str(info.file_size)))
        record = io.StringIO()
        csv.writer(record, lineterminator="\n").writerows([*rows, (record_name, "", "")])
        wheel.writestr(member(record_name, 0o644), record.getvalue())


def unpack_wheel(wheel: Path, stage: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        for info in archive.infolist():
            path = archive.extract(info, stage)
            if (info.external_attr >> 16) & stat.S_IXUSR:
                os.chmod(path, 0o755)


def pack_sdist(files: Mapping[str, Path], target: Path) -> None:
    with (
        open(target, "wb") as raw,
        gzip.GzipFile("", "wb", fileobj=raw, mtime=_timestamp()) as zipped,
        tarfile.open(fileobj=zipped, mode="w", format=tarfile.PAX_FORMAT) as archive,
    ):
        for name, path in sorted(files.items()):
            info = tarfile.TarInfo(name)
            info.size, info.mode, info.mtime = path.stat().st_size, _mode(path), _timestamp()
            with open(path, "rb") as source:
                archive.addfile(info, source)
