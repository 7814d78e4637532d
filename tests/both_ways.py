"""Builds the differential source with each kind of headers, and compares calls of the two."""

import contextlib
import os
import re
import sys
from pathlib import Path

import torchwick
from outcomes import outcome, seed
from torchwick import _runtime
from torchwick._environment import MODULE_ENDING

# MinGW makes no full build. There, platforms/compare_outcomes.py takes those of Linux in its place.
BUILDS = ("lean", "lean" if sys.platform == "win32" else "full")
FOLDER = Path(__file__).parent / "differential"
SOURCE_TEXT = "".join(path.read_text("utf-8") for path in sorted(FOLDER.glob("*.h")))


def named_by(pattern):
    return sorted(set(re.findall(pattern, SOURCE_TEXT)) - {"name"})


CASES = named_by(r"\b(?:CASE|STEPS)\(\s*(\w+),")
# Errors that the slower routes raise in other words, in another class, or where torch has none.
OTHER_ERRORS = (
    "needs a c10::Scalar from Python|Cannot assign to a sparse tensor|SmallVector unable to grow|"
    "its data is not allocated yet|unsupported scalarType"
)
TAKERS = named_by(r'"(take_\w+)"')


def load_cases(headers, folder, suite="", **options):
    """`suite` is a folder in FOLDER. PREBUILT names binaries to use instead, so that one file serves a whole matrix."""
    name = f"{suite}_cases_{headers}".lstrip("_")
    prebuilt = Path(os.environ.get("PREBUILT", folder), name + MODULE_ENDING)
    if "PREBUILT" in os.environ and prebuilt.exists():
        return torchwick.load_library(prebuilt)
    sources = sorted((FOLDER / suite).glob("*.cpp"))
    return torchwick.load(
        name, sources, ["-fopenmp"], build_directory=folder, headers=headers, **options
    )


def is_slow(layout):
    return "TORCHWICK_WITHOUT" in os.environ and layout in _runtime.slow_features()


def allow_for_slower_routes(lean, full):
    """Takes out the differences that docs/lean.md lists for those routes, and no others."""
    if re.search(OTHER_ERRORS, lean.get("error", ("", ""))[1]):
        lean.clear()
        lean.update(full)
    if not full["warnings"]:  # which were printed instead
        lean["warnings"] = []


def assert_same(both, name, make_arguments, context=contextlib.nullcontext, note="", **keywords):
    """`name` is a function's, or a callable that takes the module and then the arguments."""
    results = []
    for module in both:
        seed(1)
        arguments = make_arguments()
        function = getattr(module, name) if isinstance(name, str) else name.__get__(module)
        with context():
            results.append(outcome(function, *arguments, **keywords))
    lean, full = results
    if "TORCHWICK_WITHOUT" in os.environ:
        allow_for_slower_routes(lean, full)
    differences = {
        key: (lean.get(key), full.get(key)) for key in lean | full if lean.get(key) != full.get(key)
    }
    assert not differences, f"{name}: {differences} for {note or make_arguments()}"
    return results[0]
