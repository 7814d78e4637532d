"""The Python types that `py::enum_` makes in a lean binary. They behave as pybind11's do."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, ClassVar

_ORDERINGS = ("lt", "le", "gt", "ge")


class _Enumeration:
    __slots__ = ("_value",)
    __members__: ClassVar[dict[str, _Enumeration]]
    _is_convertible: ClassVar[bool]

    def __init__(self, value: int) -> None:
        self._value = operator.index(value)

    def __index__(self) -> int:
        return self._value

    def __hash__(self) -> int:
        return self._value

    def __eq__(self, other: object) -> bool:
        if isinstance(other, type(self)):
            return self._value == other._value
        return self._is_convertible and bool(self._value == other)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._value,)

    def __str__(self) -> str:
        return f"{type(self).__name__}.{_name_of(self)}"

    def __repr__(self) -> str:
        return f"<{self}: {self._value}>"

    @property
    def name(self) -> str:
        return _name_of(self)

    @property
    def value(self) -> int:
        return self._value


def _name_of(member: _Enumeration) -> str:
    return next((name for name, other in member.__members__.items() if other == member), "???")


def _on_numbers(name: str) -> Callable[[_Enumeration, Any], Any]:
    def method(self: _Enumeration, other: Any) -> Any:
        if not self._is_convertible and type(other) is not type(self):
            raise TypeError("Expected an enumeration of matching type!")
        return getattr(self._value, name)(int(other))

    return method


def make_enum(name: str, doc: str | None, is_convertible: int, is_arithmetic: int) -> type:
    operators = [*_ORDERINGS] if is_arithmetic else []
    body: dict[str, Any] = {
        "__slots__": (),
        "__doc__": f"{doc}\n\nMembers:" if doc is not None else "Members:",
        "__members__": {},
        "_is_convertible": bool(is_convertible),
    }
    if is_arithmetic and is_convertible:
        operators += ["and", "rand", "or", "ror", "xor", "rxor"]
        body["__invert__"] = lambda self: ~self._value
    body |= {f"__{word}__": _on_numbers(f"__{word}__") for word in operators}
    return type(name, (_Enumeration,), body)


def add_member(kind: type[_Enumeration], name: str, value: int, doc: str | None) -> None:
    if name in kind.__members__:
        raise ValueError(f'{kind.__name__}: element "{name}" already exists!')
    kind.__members__[name] = kind(value)
    kind.__doc__ = f"{kind.__doc__}\n\n  {name}" + (f" : {doc}" if doc is not None else "")
    setattr(kind, name, kind.__members__[name])


def export_members(kind: type[_Enumeration], scope: object) -> None:
    for name, member in kind.__members__.items():
        setattr(scope, name, member)
