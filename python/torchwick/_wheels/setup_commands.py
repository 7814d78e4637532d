"""Makes the metadata and the wheel of a setup.py true, given only that it uses our `build_ext`.

Nothing else in such a file names torchwick, and its metadata is written before `build_ext` runs.
So the last step of `setup()`, which runs the commands, is wrapped.
"""

from __future__ import annotations

import copy
import re
import sys
import tempfile
import weakref
from pathlib import Path
from typing import Any

from setuptools import Distribution
from setuptools.errors import FileError, SetupError

from torchwick._core import BuildRecord, supported
from torchwick._environment import ABI_FLAGS
from torchwick._jit.torch_builder import originals
from torchwick._reporter import say
from torchwick._wheels import requirements
from torchwick._wheels.archive import unpack_wheel
from torchwick._wheels.binaries import libraries_in
from torchwick._wheels.finish import dist_info_in, finish_wheel, replace_fields
from torchwick._wheels.own_imports import imports_torchwick
from torchwick._wheels.runtime import carry_runtime
from torchwick._wheels.settings import oldest_python_in, read_pyproject
from torchwick._wheels.setup_extensions import uses_torch

IS_FREE_THREADED = "t" in ABI_FLAGS

_OLDEST_ABI3 = "cp" + supported("oldest_python").replace(".", "")
_WRITE_METADATA = {"egg_info", "dist_info", "bdist_wheel", "editable_wheel", "install", "develop"}
_OWN_REQUIREMENT = r"(?i)Requires-Dist: torch(wick)?(?![\w.-])[^;]*$"
_ByName = weakref.WeakKeyDictionary[Distribution, dict[str, BuildRecord]]
_predictions: _ByName = weakref.WeakKeyDictionary()
_records: _ByName = weakref.WeakKeyDictionary()


def predictions(distribution: Distribution) -> dict[str, BuildRecord]:
    """By extension, the record from which the metadata was written."""
    return _predictions.setdefault(distribution, {})


def records(distribution: Distribution) -> dict[str, BuildRecord]:
    """By extension, the record of the binary that was built."""
    return _records.setdefault(distribution, {})


def oldest_python(distribution: Distribution) -> str:
    stated = distribution.get_option_dict("bdist_wheel").get("py_limited_api", ("", ""))[1]
    return oldest_python_in(stated or _OLDEST_ABI3, "py_limited_api")


def _has_static_dependencies() -> bool:
    project = read_pyproject(Path.cwd()).get("project")
    return project is not None and "dependencies" not in project.get("dynamic", ())


def _true_requirements(
    own: list[str], binaries: dict[str, BuildRecord], *, needs_torchwick: bool
) -> list[str]:
    records = list(binaries.values())
    # Whoever runs a project that was written for torch's builder may not be able to edit it.
    if _has_static_dependencies() and not originals:
        requirements.check_static(own, records, "install_requires in setup.py")
        return own
    needed = requirements.merged(own, records)
    is_lacking = needs_torchwick and requirements.has_own_runtime(records)
    return requirements.with_torchwick(needed) if is_lacking else needed


def _python_files(distribution: Any) -> list[str]:
    command = _copy_of(distribution).get_command_obj("build_py")
    command.ensure_finalized()
    try:
        return [file for file in command.get_source_files() if Path(file).is_file()]
    except FileError:  # the build has yet to generate a package
        return []


def _rewrite(command: Any, wheel: Path, folder: Path, own: list[str]) -> Path:
    distribution = command.distribution
    if not distribution.have_run.get("build_ext") and not command.skip_build:
        say(
            f"setup.py gave {wheel.name} without compiling, probably from a download, so it is "
            "left as it is. Look in setup.py for a variable that forces a build"
        )
        return Path(command.move_file(wheel, folder / wheel.name))
    with tempfile.TemporaryDirectory(prefix="torchwick-") as name:
        unpack_wheel(wheel, stage := Path(name))
        is_missed = carry_runtime(stage, distribution.get_name(), libraries_in(stage))
        final = _true_requirements(
            own,
            records(distribution) or predictions(distribution),
            needs_torchwick=is_missed or imports_torchwick(stage.rglob("*.py")),
        )
        if final != distribution.install_requires:
            lines = [f"Requires-Dist: {text}" for text in final]
            lines = [line for line in lines if re.match(_OWN_REQUIREMENT, line)]
            replace_fields(dist_info_in(stage) / "METADATA", _OWN_REQUIREMENT, lines)
            advice = (
                "Add that to the dependencies in pyproject.toml"
                if _has_static_dependencies()
                else 'If an extension fell back, give BuildExtension the option headers="full"; '
                "otherwise add that to install_requires"
            )
            needed = " and ".join(line.removeprefix("Requires-Dist: ") for line in lines)
            say(f"the wheel requires {needed}, which the installer was not told. {advice}")
        return finish_wheel(stage, folder)


def _with_true_metadata(base: Any, own: list[str]) -> type:
    def run(self: Any) -> None:
        folder, files = Path(self.dist_dir), self.distribution.dist_files
        earlier = list(files)
        with tempfile.TemporaryDirectory(prefix="torchwick-") as draft:
            self.dist_dir, self.compression = draft, "stored"
            try:
                base.run(self)
            finally:
                self.dist_dir = str(folder)
            folder.mkdir(parents=True, exist_ok=True)
            wheels = [_rewrite(self, wheel, folder, own) for wheel in Path(draft).glob("*.whl")]
        python = "{}.{}".format(*sys.version_info)
        files[:] = earlier + [("bdist_wheel", python, str(wheel)) for wheel in wheels]
        for wheel in wheels:
            say(f"wrote {wheel.name}")

    return type("bdist_wheel", (base,), {"run": run})


def _choose_limited_api(distribution: Any) -> None:
    options = distribution.get_option_dict("bdist_wheel")
    if IS_FREE_THREADED and options.pop("py_limited_api", ("", ""))[1]:
        say("py_limited_api is passed over, since a free-threaded Python has no limited API")
    elif not IS_FREE_THREADED and any(each.py_limited_api for each in distribution.ext_modules):
        options.setdefault("py_limited_api", ("torchwick", _OLDEST_ABI3))


def _copy_of(distribution: Any) -> Any:
    """For looking ahead, since a project's own `finalize_options` may change what it is given."""
    copied = copy.copy(distribution)
    copied.ext_modules = copy.deepcopy(distribution.ext_modules)
    copied.command_obj, copied.have_run = {}, {}
    return copied


def _predict(distribution: Any) -> None:
    command = _copy_of(distribution).get_command_obj("build_ext")
    command.ensure_finalized()
    for extension in filter(uses_torch, command.extensions):
        predictions(distribution)[extension.name] = command.predicted_record(extension)


def _prepare(distribution: Any) -> None:
    distribution.set_defaults()  # finds its packages and its name, as the first command would
    _choose_limited_api(distribution)
    required = own = list(map(str, distribution.install_requires))
    if _WRITE_METADATA.intersection(distribution.commands):
        _predict(distribution)
        required = _true_requirements(
            own,
            predictions(distribution),
            needs_torchwick=imports_torchwick(_python_files(distribution)),
        )
    elif "sdist" in distribution.commands:
        required = own or ["torch"]  # setuptools marks no empty list as dynamic
    if not _has_static_dependencies():
        distribution.install_requires = distribution.metadata.install_requires = required
    if "bdist_wheel" in distribution.commands:
        base = distribution.get_command_class("bdist_wheel")
        distribution.cmdclass["bdist_wheel"] = _with_true_metadata(base, own)


def watch_distributions(command_class: type) -> None:
    original = Distribution.run_commands

    def run_commands(self: Any) -> None:
        if not self.ext_modules or not isinstance(self.get_command_obj("build_ext"), command_class):
            original(self)
            return
        try:
            _prepare(self)
            original(self)
        except (ValueError, RuntimeError) as error:
            raise SetupError(str(error)) from None

    Distribution.run_commands = run_commands  # type: ignore[method-assign]
