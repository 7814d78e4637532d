"""The members and operators of a lean binary's `py::enum_`. They behave as pybind11's do."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

_ORDERINGS = ("lt", "le", "gt", "ge")
_BITWISE = ("and", "rand", "or", "ror", "xor", "rxor")


def _name_of(member: Any) -> str:
    names = (name for name, other in member.__members__.items() if int(other) == int(member))
    return next(names, "???")


def _operand(kind: type, is_convertible: bool, other: Any) -> int | None:
    """None if `other` does not go with a member. From pybind11 3.1 a number must fit the type."""
    if isinstance(other, kind):
        return operator.index(other)  # type: ignore[arg-type]
    try:
        return int(kind(other)) if is_convertible else None
    except TypeError:
        return None


def _equality(
    kind: type, is_convertible: bool, is_unsigned: bool, takes_any_number: bool
) -> Callable[[Any, Any], bool]:
    def equals(self: Any, other: Any) -> bool:
        if takes_any_number:
            return other is not None and bool(int(self) == other)
        # Here pybind11 converts nothing, and to it only a signed type's __index__ is no conversion.
        if not isinstance(other, (int, kind)) and (is_unsigned or not hasattr(other, "__index__")):
            return False
        return bool(int(self) == _operand(kind, is_convertible, other))

    return equals


def _on_numbers(
    kind: type, is_convertible: bool, takes_any_number: bool, name: str
) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        if takes_any_number:
            return getattr(int(self), name)(int(other))
        if (number := _operand(kind, is_convertible, other)) is not None:
            return getattr(int(self), name)(number)
        if is_convertible:
            raise TypeError(f"{name}(): incompatible function arguments: {self!r}, {other!r}")
        raise TypeError("Expected an enumeration of matching type!")

    return method


def add_operators(
    kind: type,
    doc: str | None,
    is_convertible: int,
    is_arithmetic: int,
    is_unsigned: int,
    has_pybind_3_1: int,
) -> None:
    takes_any_number = bool(is_convertible and not has_pybind_3_1)
    equals = _equality(kind, bool(is_convertible), bool(is_unsigned), takes_any_number)
    body: dict[str, Any] = {
        "__doc__": f"{doc}\n\nMembers:" if doc is not None else "Members:",
        "__members__": {},
        "__eq__": equals,
        "__ne__": lambda self, other: not equals(self, other),
        "__reduce__": lambda self: (type(self), (int(self),)),
        "__str__": lambda self: f"{type(self).__name__}.{_name_of(self)}",
        "__repr__": lambda self: f"<{type(self).__name__}.{_name_of(self)}: {int(self)}>",
        "name": property(_name_of),
    }
    operators = [*_ORDERINGS] if is_arithmetic else []
    if is_arithmetic and is_convertible:
        operators += _BITWISE
        body["__invert__"] = lambda self: ~int(self)
    for word in operators:
        body[f"__{word}__"] = _on_numbers(
            kind, bool(is_convertible), takes_any_number, f"__{word}__"
        )
    for name, value in body.items():
        setattr(kind, name, value)


def add_member(kind: Any, name: str, value: int, doc: str | None) -> None:
    if name in kind.__members__:
        raise ValueError(f'{kind.__name__}: element "{name}" already exists!')
    kind.__members__[name] = kind(value)
    kind.__doc__ = f"{kind.__doc__}\n\n  {name}" + (f" : {doc}" if doc is not None else "")
    setattr(kind, name, kind.__members__[name])


def export_members(kind: Any, scope: object) -> None:
    for name, member in kind.__members__.items():
        setattr(scope, name, member)
