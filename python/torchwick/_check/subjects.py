"""What there is to check at a path."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from torchwick import _core
from torchwick._check.project_copy import ProjectCopy
from torchwick._check.trial_build import Link, findings_of
from torchwick._paths import to_engine
from torchwick._wheels.extension import Extension
from torchwick._wheels.project import Project
from torchwick._wheels.settings import read_pyproject

Finding = TypeVar("Finding", Extension, Link)


@dataclasses.dataclass(frozen=True)
class Subject:
    """One extension."""

    name: str
    request: _core.Request
    shown: Callable[[str], str] = str
    """Gives a text with the user's own paths in it."""
    variables: dict[str, str] = dataclasses.field(default_factory=dict)
    """Those that its build would set."""
    why_torch_builds: str = ""


def files_subject(files: Sequence[str], **flags: Sequence[str] | None) -> Subject:
    """`flags` are named as a request's lists are."""
    request = _core.Request()
    request.name = "extension"
    request.files = list(map(to_engine, files))
    for name, words in flags.items():
        setattr(request, name, list(map(to_engine, words or ())))
    return Subject(os.path.basename(files[0]), request)


def _moved(finding: Finding, change: Callable[[str], str]) -> Finding:
    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(changed, value))
        return change(value) if isinstance(value, str) else value

    fields = {f.name: changed(getattr(finding, f.name)) for f in dataclasses.fields(finding)}
    return dataclasses.replace(finding, **fields)


def _request_for(link: Link) -> _core.Request:
    request = _core.Request()
    request.name, request.is_python_module, request.with_cuda = "library", False, link.with_cuda
    request.commands = [_core.FileCommand(*each) for each in link.files]
    return request


def project_subjects(root: Path, work: Path) -> list[Subject]:
    """They may have files in `work`, an empty folder."""
    backend = read_pyproject(root).get("build-system", {}).get("build-backend")
    if backend == "torchwick.backend":
        return [Subject(each.name, each.request()) for each in Project(root).extensions()]
    files = [name for name in ("setup.py", "CMakeLists.txt", "Makefile") if (root / name).is_file()]
    if not files:
        raise ValueError(f"{root} has no setup.py, CMakeLists.txt or Makefile; name its sources")
    copy = ProjectCopy(root, work / "copy")
    builder = backend if backend == "scikit_build_core.build" else files[0]
    findings = findings_of(copy.root, builder, work)
    # The cache knows the original's files from earlier checks.
    place = str if copy.has_own_source() else copy.in_original
    subjects = []
    for each in findings:
        if isinstance(each, Extension):
            subjects.append(Subject(each.name, _moved(each, place).request(), copy.in_original))
        elif isinstance(each, tuple):
            subjects.append(Subject(each[0], _core.Request(), why_torch_builds=each[1]))
        else:
            request = _request_for(_moved(each, place))
            subjects.append(Subject(each.name, request, copy.in_original, each.variables))
    return subjects
