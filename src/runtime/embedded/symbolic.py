"""Symbolic numbers. Like torch's C++, this calls their nodes, and not Python's operators."""

import array
import sys
from typing import Any

import torch
import torch.utils.weak

# For each tensor, every list of sizes or strides that was given out, with the numbers in it.
_extents = torch.utils.weak.WeakIdKeyDictionary()


def _node(value: Any, other: Any) -> Any:
    if hasattr(value, "node"):
        return value.node
    return getattr(other.node, "wrap_" + type(value).__name__)(value)


def apply(method: str, first: Any, *rest: Any) -> Any:
    if not any(hasattr(value, "node") for value in (first, *rest)):
        return first  # an integer that is too low for a word
    if len(rest) == 1:
        result = getattr(_node(first, *rest), method)(_node(*rest, first))
    else:
        result = getattr(first.node, method)(*rest)
    if not hasattr(result, "is_float"):
        return result
    kind = (
        torch.SymFloat if result.is_float() else torch.SymInt if result.is_int() else torch.SymBool
    )
    return kind(result)


def same(value: Any) -> Any:
    return value


def guard(value: Any) -> Any:
    return apply("guard_" + type(value).__name__.removeprefix("Sym").lower(), value, "", 0)


def text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(text, value))}]"
    return str(apply("str", value))


def extent(tensor: Any, method: str, *arguments: int) -> Any:
    return getattr(torch.Tensor, method)(tensor, *arguments)


def extents(tensor: Any, method: str) -> int:
    values = tuple(extent(tensor, method))
    words = [id(v) - sys.maxsize - 1 if hasattr(v, "node") else v for v in values]
    key = tuple((id(v.node),) if hasattr(v, "node") else v for v in values)
    kept = _extents.setdefault(tensor, {}).setdefault(key, (array.array("q", words), values))
    return int(kept[0].buffer_info()[0])
