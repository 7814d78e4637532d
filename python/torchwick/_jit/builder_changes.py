"""What a script has changed in torch's builder module, or in `torchwick.cpp_extension`.

A build honours each change, or is handed to torch. None is ignored.
"""

from __future__ import annotations

import dataclasses
import functools
import importlib
import re
import sys
from types import FunctionType, ModuleType
from typing import Any

from torchwick._environment import cuda_folders
from torchwick._jit.torch_builder import FOR_PACKAGES, TORCH_BUILDER, originals, torch_original

OWN_BUILDER = "torchwick.cpp_extension"
_NVCC_FLAGS, _ARCHITECTURES = "COMMON_NVCC_FLAGS", "_get_cuda_arch_flags"
# Checks that scripts switch off and torchwick does not run, and names whose callers see the change.
_WITHOUT_EFFECT = {
    *("_check_cuda_version", "check_compiler_ok_for_platform", "check_compiler_is_gcc"),
    *("get_compiler_abi_compatibility_and_version", "CUDA_GCC_VERSIONS", "CUDA_CLANG_VERSIONS"),
    *("is_ninja_available", "verify_ninja_availability", "SUBPROCESS_DECODE_ARGS", "logger"),
    *("JIT_EXTENSION_VERSIONER", "FileBaton", "load", "load_inline", *FOR_PACKAGES),
}
# Stands for a value that a script has replaced before torchwick could see it.
_UNSEEN = object()
_first_seen: dict[str, dict[str, Any]] = {}


@dataclasses.dataclass
class BuilderChanges:
    changed: dict[str, Any] = dataclasses.field(default_factory=dict)
    original_nvcc_flags: list[str] = dataclasses.field(default_factory=list)

    def _removed_nvcc_flags(self) -> list[str]:
        now = self.changed.get(_NVCC_FLAGS, self.original_nvcc_flags)
        return [flag for flag in self.original_nvcc_flags if flag not in now]

    def why_torch_builds(self) -> str:
        """Empty if `nvcc_flags` honours them all."""
        names = [name for name in self.changed if name not in (_NVCC_FLAGS, _ARCHITECTURES)]
        if not all(flag.startswith("-D") for flag in self._removed_nvcc_flags()):
            names.append(_NVCC_FLAGS)
        if "CUDA_HOME" in names and [self.changed["CUDA_HOME"]] == (cuda_folders() or [])[:1]:
            names.remove("CUDA_HOME")
        return f"the project replaces {names[0]}" if names else ""

    def nvcc_flags(self, given: list[str]) -> list[str]:
        """The flags to build CUDA source with, in place of `given`."""
        now = self.changed.get(_NVCC_FLAGS, ())
        added = [flag for flag in now if flag not in self.original_nvcc_flags]
        undefined = [f"-U{flag[2:].partition('=')[0]}" for flag in self._removed_nvcc_flags()]
        architectures = self.changed.get(_ARCHITECTURES, lambda _: [])(given)
        return [*undefined, *added, *architectures, *given]

    def show_to_torch(self) -> None:
        """For a build that torch makes, whichever of the two modules was changed."""
        vars(importlib.import_module(TORCH_BUILDER)).update(self.changed)


def remember_builder(module: ModuleType) -> None:
    """Call it as early as can be. A function from another file has been replaced already."""

    def as_first_seen(name: str, value: Any) -> Any:
        if _is_from_elsewhere(name, value, str(module.__file__)):
            return _UNSEEN
        return [*value] if type(value) is list else value

    if module.__name__ not in _first_seen:
        names = vars(module).items()
        _first_seen[module.__name__] = {name: as_first_seen(name, value) for name, value in names}


@functools.cache
def _source(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()


def _nvcc_flags_in(path: str) -> list[str]:
    """As torch's source has them, since a script may change the list before torchwick looks."""
    items = _source(path).partition(f"\n{_NVCC_FLAGS} = [")[2].partition("]")[0]
    return re.findall(r"""['"](.+?)['"]""", items)


def _is_from_elsewhere(name: str, value: Any, path: str) -> bool:
    """Whether it is a function that stands where the module's source defines its own."""
    return (
        type(value) is FunctionType
        and value.__code__.co_filename != path
        and not hasattr(value, "__wrapped__")
        and f"\ndef {name}(" in _source(path)
    )


def builder_changes() -> BuilderChanges:
    """Nothing, unless torchwick stands in for torch's builder."""
    changes = BuilderChanges()
    if _NVCC_FLAGS in vars(sys.modules.get(OWN_BUILDER, sys)):
        torch_original(_NVCC_FLAGS)
    theirs = sys.modules.get(TORCH_BUILDER) if originals or OWN_BUILDER in sys.modules else None
    if theirs is not None:
        remember_builder(theirs)
        changes.original_nvcc_flags = _nvcc_flags_in(str(theirs.__file__))
        first = _first_seen[TORCH_BUILDER] | {_NVCC_FLAGS: changes.original_nvcc_flags}
        changes.changed = _differences(first, vars(theirs))
    if (own := _first_seen.get(OWN_BUILDER)) is not None:
        names = vars(sys.modules[OWN_BUILDER])
        # A name that was not there is one of torch's, which a script has assigned.
        changes.changed |= _differences(dict.fromkeys(names, _UNSEEN) | own, names)
    return changes


def _differences(first: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    def is_same(before: Any, after: Any) -> bool:
        return before is after or (type(before) in (list, str) and before == after)

    return {
        name: now[name]
        for name in first
        if name in now
        and name not in _WITHOUT_EFFECT
        and not name.startswith("__")
        and not is_same(first[name], now[name])
    }
