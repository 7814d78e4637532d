"""What there is to check at a path."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from torchwick import _core
from torchwick._check.project_copy import ProjectCopy
from torchwick._check.trial_build import extensions_of
from torchwick._paths import to_engine
from torchwick._wheels.extension import Extension
from torchwick._wheels.project import Project
from torchwick._wheels.settings import read_pyproject


@dataclasses.dataclass(frozen=True)
class Subject:
    """One extension."""

    name: str
    request: _core.Request
    shown: Callable[[str], str] = str
    """Gives a text with the user's own paths in it."""


def files_subject(files: Sequence[str], **flags: Sequence[str] | None) -> Subject:
    """`flags` are named as a request's lists are."""
    request = _core.Request()
    request.name = "extension"
    request.files = list(map(to_engine, files))
    for name, words in flags.items():
        setattr(request, name, list(map(to_engine, words or ())))
    return Subject(os.path.basename(files[0]), request)


def _moved(extension: Extension, change: Callable[[str], str]) -> Extension:
    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(changed, value))
        return change(value) if isinstance(value, str) else value

    fields = {f.name: changed(getattr(extension, f.name)) for f in dataclasses.fields(extension)}
    return Extension(**fields)


def project_subjects(root: Path, work: Path) -> list[Subject]:
    """They may have files in `work`, an empty folder."""
    if read_pyproject(root).get("build-system", {}).get("build-backend") == "torchwick.backend":
        return [Subject(each.name, each.request()) for each in Project(root).extensions()]
    if not (root / "setup.py").is_file():
        raise ValueError(f"{root} has no setup.py or pyproject.toml; name its source files")
    copy = ProjectCopy(root, work / "copy")
    extensions = extensions_of(copy.root, work)
    # The cache knows the original's files from earlier checks.
    if not copy.has_own_source():
        extensions = [_moved(each, copy.in_original) for each in extensions]
    return [Subject(each.name, each.request(), copy.in_original) for each in extensions]
