"""Reads a binary's GPU machine code, for comparing two builds."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

Section = tuple[int, int, bytes]  # its size, alignment and content

# nvcc puts a digest of the file into private names.
_FILE_ID = re.compile(r"\d+_(GLOBAL__N_|INTERNAL)_[0-9a-f]{8}_\d+_\w+?_cu_[0-9a-f]{8}")


def _sections(content: bytes, start: int = 0) -> Iterator[tuple[str, Section]]:
    (table,) = struct.unpack_from("<Q", content, start + 40)
    count, names = struct.unpack_from("<HH", content, start + 60)
    rows = [
        struct.unpack_from("<IIQQQQIIQQ", content, start + table + 64 * i) for i in range(count)
    ]
    for name, kind, _, _, offset, size, _, _, alignment, _ in rows:
        first = start + rows[names][4] + name
        stored = b"" if kind == 8 else content[start + offset : start + offset + size]
        yield content[first : content.index(0, first)].decode(), (size, alignment, stored)


def machine_code(binary: str | Path) -> dict[str, Section]:
    """By section and architecture: each kernel's instructions, constants and shared memory."""
    fatbins = dict(_sections(Path(binary).read_bytes()))[".nv_fatbin"][2]
    code = {}
    for image in re.finditer(rb"\x7fELF\x02\x01\x01", fatbins):
        flags = fatbins[image.start() + 48 : image.start() + 52].hex()
        for name, section in _sections(fatbins, image.start()):
            if re.match(r"\.(text|nv\.constant2|nv\.shared(?!\.reserved))\.", name):
                code[f"{_FILE_ID.sub('', name)} {flags}"] = section
    return code


def kernels_in(binary: str | Path, without: str = "\0") -> list[bytes]:
    """Each kernel's instructions, sorted and without the kernels' names."""
    return sorted(
        section[2]
        for name, section in machine_code(binary).items()
        if name.startswith(".text") and without not in name
    )
