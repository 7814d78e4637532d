"""Makes true a wheel that another tool has packed with torchwick's binaries in it."""

from __future__ import annotations

import tempfile
from email.parser import HeaderParser
from pathlib import Path

from packaging.requirements import Requirement

from torchwick import _core
from torchwick._reporter import say
from torchwick._wheels import requirements
from torchwick._wheels.archive import unpack_wheel
from torchwick._wheels.binaries import records_in
from torchwick._wheels.finish import dist_info_in, finish_wheel, replace_fields


def _state_requirements(stage: Path) -> None:
    metadata = dist_info_in(stage) / "METADATA"
    stated = HeaderParser().parsestr(metadata.read_text("utf-8")).get_all("Requires-Dist", [])
    own = [str(Requirement(text)) for text in stated]
    if (needed := requirements.merged(own, records_in(stage))) != own:
        say(f"the wheel requires {' and '.join(text for text in needed if text not in own)}")
        replace_fields(metadata, "(?i)Requires-Dist:", [f"Requires-Dist: {n}" for n in needed])


def finish_foreign_wheel(wheel: Path) -> Path:
    """Gives the wheel that takes its place."""
    with tempfile.TemporaryDirectory(prefix="torchwick-") as name:
        unpack_wheel(wheel, stage := Path(name))
        for path in stage.rglob("*.[ao]"):
            if path.is_file() and _core.PLACEHOLDER_MARK in path.read_bytes():
                raise RuntimeError(
                    f"{wheel.name} has {path.relative_to(stage)}, whose source torchwick compiles "
                    "only when it is linked. Leave it out of the wheel, or build without torchwick"
                )
        _state_requirements(stage)
        finished = finish_wheel(stage, wheel.parent)
    if finished != wheel:
        wheel.unlink()
    return finished
