"""Calls of ATen operators through `torch.ops`."""

import functools
from typing import Any

import torch


def _parts(name: str) -> tuple[str, str, str]:
    space, _, rest = name.rpartition("::")
    base, _, overload = rest.partition(".")
    return space or "aten", base, overload


def _overload(name: str) -> Any:
    space, base, overload = _parts(name)
    return getattr(getattr(getattr(torch.ops, space), base), overload or "default")


def schema_text(name: str) -> str:
    """`torch.ops` also has TorchScript's own operators, and those that were undone."""
    space, base, overload = _parts(name)
    try:
        found = torch._C._dispatch_find_schema_or_throw(f"{space}::{base}", overload)
    except RuntimeError:
        return ""
    return str(found.schema())


@functools.cache
def _described(name: str) -> tuple[Any, list[tuple[str | None, int | None]], int]:
    """The operator, each argument's keyword (if it needs one) and length, and the result count."""
    operator = _overload(name)
    schema = operator._schema
    arguments = [(item.name if item.kwarg_only else None, item.N) for item in schema.arguments]
    return operator, arguments, len(schema.returns)


def call(name: str, sources: list[int], given: list[Any]) -> tuple[Any, ...]:
    """`sources` has, for each argument of the schema, its place in `given` or -1."""
    operator, arguments, result_count = _described(name)
    positional, keywords = [], {}
    for (keyword, length), source in zip(arguments, sources, strict=True):
        if source < 0:
            continue
        value = given[source]
        if type(value) is dict:
            value = [bool(byte) for byte in value["bools"].to_bytes(8, "little")[:length]]
        if keyword is None:
            positional.append(value)
        else:
            keywords[keyword] = value
    results = operator(*positional, **keywords)
    return (results,) if result_count < 2 else tuple(results)


def call_with_all(name: str, given: tuple[Any, ...]) -> Any:
    operator, arguments, _ = _described(name)
    keywords = {key: value for (key, _), value in zip(arguments, given, strict=True) if key}
    return operator(*given[: len(given) - len(keywords)], **keywords)
