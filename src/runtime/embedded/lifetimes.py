"""Objects that py::keep_alive ties to others."""

import weakref

by_address: dict[int, list[object]] = {}
_by_reference: dict[int, tuple[object, object]] = {}


def keep_until_dropped(keeper: object, kept: object) -> None:
    by_address.setdefault(id(keeper), []).append(kept)


def keep_while_alive(keeper: object, kept: object) -> None:
    reference = weakref.ref(keeper, lambda ended: _by_reference.pop(id(ended)))
    _by_reference[id(reference)] = reference, kept
