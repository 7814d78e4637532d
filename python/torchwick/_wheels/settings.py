"""Reads and checks `[tool.torchwick]`. docs/packaging.md describes its keys."""

from __future__ import annotations

import difflib
import json
import re
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FORMAT = 1

Table = dict[str, Any]


@dataclass(frozen=True)
class _Tables:
    """A list of tables."""

    keys: Mapping[str, object]


# A key's kind is a type, a list of that type, a tuple of the allowed texts, a table or _Tables.
_TEXTS = [str]
_FILE_KEYS = {"match": _TEXTS, "flags": _TEXTS, "architectures": _TEXTS}
_EXTENSION_KEYS = {
    "name": str,
    "sources": _TEXTS,
    "include-dirs": _TEXTS,
    "cxx-flags": _TEXTS,
    "cuda-flags": _TEXTS,
    "sycl-flags": _TEXTS,
    "link-flags": _TEXTS,
    "headers": ("auto", "lean", "full"),
    "device-code": ("ahead", "on-demand"),
    "cuda": ("required", "optional"),
    "dlink": bool,
    "torch-target": str,
    "py-limited-api": str,
    "files": _Tables(_FILE_KEYS),
}
_KEYS = {
    "format": int,
    "packages": _TEXTS,
    "exclude": _TEXTS,
    "sdist-include": _TEXTS,
    "dependencies": _TEXTS,
    "version-file": str,
    "carry-runtime": bool,
    "architectures": _TEXTS,
    "extension": _Tables(_EXTENSION_KEYS),
    "matrix": {"python": _TEXTS, "torch": _TEXTS, "cuda": _TEXTS, "architectures": _TEXTS},
}
_KIND_NAMES = {str: "a string", int: "a whole number", bool: "true or false"}


def read_pyproject(root: Path) -> Table:
    """Empty if there is no such file."""
    path = root / "pyproject.toml"
    try:
        return tomllib.loads(path.read_bytes().decode("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8; save it as that") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None


def oldest_python_in(text: str, place: str) -> str:
    if not (found := re.fullmatch(r"(?:cp3|3\.)([2-9]|[1-9]\d)", text)):
        raise ValueError(f'{place} is "{text}"; name a Python, such as "cp310"')
    return f"3.{found[1]}"


def refuse_unknown(key: str, known: Collection[str], place: str) -> ValueError:
    (nearest,) = difflib.get_close_matches(key.lower().replace("_", "-"), known, 1, 0)
    return ValueError(
        f"{place} has no key {json.dumps(key)}; the nearest is {json.dumps(nearest)}. "
        f"Its keys are {', '.join(known)}"
    )


def _checked(value: object, kind: object, place: str) -> Any:
    def wrong(wanted: str) -> ValueError:
        return ValueError(f"{place} must be {wanted}, and it is {json.dumps(value, default=str)}")

    if isinstance(kind, dict):
        if not isinstance(value, dict):
            raise wrong("a table")
        for key in value.keys() - kind.keys():
            raise refuse_unknown(key, kind, place)
        return {key: _checked(item, kind[key], f"{place}.{key}") for key, item in value.items()}
    if isinstance(kind, _Tables):
        if not isinstance(value, list):
            raise ValueError(f"{place} is a list of tables; write its heading as [[{place}]]")
        return [_checked(item, kind.keys, place) for item in value]
    if isinstance(kind, list):
        items = value if isinstance(value, list) else [value]
        # As numbers, 2.10 and 2.1 are one.
        if not all(type(item) in (str, int) for item in items):
            raise wrong("a list of strings, each in quotes")
        return [str(item) for item in items]
    if isinstance(kind, tuple):
        if value not in kind:
            raise wrong(" or ".join(map(json.dumps, kind)))
    elif isinstance(kind, type) and type(value) is not kind:
        raise wrong(_KIND_NAMES[kind])
    return value


def read_settings(pyproject: Table) -> Table:
    table = pyproject.get("tool", {}).get("torchwick", {})
    if (
        isinstance(table, dict)
        and isinstance(stated := table.get("format"), int)
        and stated > FORMAT
    ):
        raise ValueError(f"tool.torchwick is in format {stated}, which needs a newer torchwick")
    settings: Table = _checked(table, _KEYS, "tool.torchwick")
    return settings
