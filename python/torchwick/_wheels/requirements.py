"""Joins a project's own requirements with those that its binaries have."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from torchwick import _core
from torchwick._core import BuildRecord
from torchwick._version import __version__

# Of torch and of torchwick, whose first is 0.1.
_RELEASES = [
    f"{major}.{minor}.{patch}"
    for major in range(4)
    for minor in range(major == 0, 60)
    for patch in range(4)
]


def requirements_for(records: Sequence[BuildRecord]) -> list[str]:
    return _core.requirements_for(records, __version__)


def _is_about(text: str, name: str) -> bool:
    requirement = Requirement(text)
    is_plain = requirement.marker is None and requirement.url is None
    return is_plain and canonicalize_name(requirement.name) == name


def _admitted(specifier: SpecifierSet) -> set[str]:
    """By release: `==2.11.0+cu130` is about 2.11.0."""
    named = [each.version.split("+")[0] for each in specifier if "*" not in each.version]
    public = SpecifierSet(",".join(str(each).split("+")[0] for each in specifier))
    return set(public.filter([*_RELEASES, *named], prereleases=True))


def _stated(own: Sequence[str], name: str) -> SpecifierSet | None:
    found = [str(Requirement(text).specifier) for text in own if _is_about(text, name)]
    return SpecifierSet(",".join(filter(None, found))) if found else None


def _is_enough(
    stated: SpecifierSet | None, need: Requirement, records: Sequence[BuildRecord]
) -> bool:
    allowed = need.specifier
    if need.name == "torchwick" and not any(record.compiles_on_demand for record in records):
        # A project may admit an older runtime than this one, if that has the binaries' table.
        table = max(record.table for record in records if not record.runtime)
        allowed = SpecifierSet(">=" + _core.supported(f"runtime_with_table_{table}"))
    return stated is not None and all(
        allowed.contains(release, prereleases=True) for release in _admitted(stated)
    )


def with_torchwick(own: Sequence[str]) -> list[str]:
    is_named = any(canonicalize_name(Requirement(text).name) == "torchwick" for text in own)
    return [*own] if is_named else [*own, f"torchwick>={__version__}"]


def has_own_runtime(records: Iterable[BuildRecord]) -> bool:
    return any(record.runtime for record in records)


def merged(own: Sequence[str], records: Sequence[BuildRecord]) -> list[str]:
    """Leaves what is already true, and narrows or adds the rest."""
    result = list(own)
    for need in map(Requirement, requirements_for(records)):
        stated = _stated(result, need.name)
        if stated is not None and need.name == "torch" and not _admitted(stated & need.specifier):
            raise ValueError(
                f"the project requires torch{stated}, and its binaries need {need}; "
                "change the requirement, or build with a torch that it admits"
            )
        if not _is_enough(stated, need, records):
            need.specifier &= stated or SpecifierSet()
            need.extras = {
                e for t in result if _is_about(t, need.name) for e in Requirement(t).extras
            }
            result = [text for text in result if not _is_about(text, need.name)] + [str(need)]
    return result


def check_static(own: Sequence[str], records: Sequence[BuildRecord], dynamic_home: str) -> None:
    """`dynamic_home` is where the project's own requirements go if they are made dynamic."""
    right = merged(own, records)
    if right != list(own):
        needed = requirements_for(records)
        raise ValueError(
            f"the binaries need {' and '.join(needed)}, and the dependencies in pyproject.toml do "
            f"not say so. Under [project], write:\n\n    dependencies = {json.dumps(right)}\n\n"
            f'Or have torchwick fill them in: add "dependencies" to `dynamic`, and move the list '
            f"to {dynamic_home}"
        )
