"""A project that `[tool.torchwick]` describes."""

from __future__ import annotations

import ast
import copy
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version
from pyproject_metadata import ConfigurationError, StandardMetadata

from torchwick import _core
from torchwick._reporter import say
from torchwick._wheels import requirements
from torchwick._wheels.binaries import ABI_SUFFIX
from torchwick._wheels.extension import CUDA_ENDINGS, Extension, FileRule
from torchwick._wheels.own_imports import imports_torchwick
from torchwick._wheels.project_files import files_under, is_inside, matching
from torchwick._wheels.runtime import path_to_runtime, runtime_folder
from torchwick._wheels.settings import (
    Table,
    oldest_python_in,
    read_pyproject,
    read_settings,
    refuse_unknown,
)

_WITH_CUDA = "-DTORCHWICK_WITH_CUDA=1"
_PLACE = "tool.torchwick.extension"
_ENTRY_NAME = re.compile(r"(?![\[#;\s])[^=\r\n]+(?<!\s)")
_ENTRY_TARGET = re.compile(r" *[\w.]+ *(: *[\w.]+ *)?(\[[\w., -]*\] *)?")
_CAN_BE_DYNAMIC = ("version", "dependencies", "requires-python")


def _version_in(path: Path) -> Version:
    for node in ast.parse(path.read_bytes(), path).body:
        match node:
            case ast.Assign([ast.Name("__version__")], ast.Constant(str(text))) | ast.AnnAssign(
                ast.Name("__version__"), _, ast.Constant(str(text))
            ):
                return Version(text)
    raise ValueError(f'{path} has no line such as __version__ = "1.0"')


class Project:
    def __init__(self, root: Path, config_settings: Mapping[str, Any] | None = None) -> None:
        self.root = root.resolve()
        self._config = dict(config_settings or {})
        for key in self._config.keys() - {"arch"}:
            raise refuse_unknown(key, ["arch"], "config-settings")
        pyproject = read_pyproject(self.root)
        self.settings = read_settings(pyproject)
        try:
            self._stated = StandardMetadata.from_pyproject(
                pyproject, self.root, allow_extra_keys=False
            )
        except ConfigurationError as error:
            raise ValueError(f"{self.root / 'pyproject.toml'}: {error}") from None
        # The library would call it "UNKNOWN".
        if not pyproject["project"]["name"]:
            raise ValueError(f"{self.root / 'pyproject.toml'}: project.name is empty")
        self._check_dynamic()
        self._check_entry_points()
        self.name = canonicalize_name(self._stated.name).replace("-", "_")
        self.version = self._stated.version
        if "version" in self._stated.dynamic:
            self.version = _version_in(self.root / self.settings["version-file"])
        self.stem = f"{self.name}-{self.version}"

    def _check_dynamic(self) -> None:
        dynamic = self._stated.dynamic
        for field in set(dynamic) - set(_CAN_BE_DYNAMIC):
            raise ValueError(
                f'project.dynamic has "{field}"; torchwick fills in {", ".join(_CAN_BE_DYNAMIC)}'
            )
        if "version" in dynamic and "version-file" not in self.settings:
            raise ValueError("the version is dynamic; name its file in tool.torchwick.version-file")
        for field, key in (("version", "version-file"), ("dependencies", "dependencies")):
            if key in self.settings and field not in dynamic:
                raise ValueError(f'tool.torchwick.{key} needs "{field}" in project.dynamic')

    def _check_entry_points(self) -> None:
        stated = self._stated
        for group, key in (("console_scripts", "scripts"), ("gui_scripts", "gui-scripts")):
            if group in stated.entrypoints:
                raise ValueError(f"project.entry-points may not have {group}; use project.{key}")
        for entries in (stated.scripts, stated.gui_scripts, *stated.entrypoints.values()):
            for name, target in entries.items():
                if not _ENTRY_NAME.fullmatch(name) or not _ENTRY_TARGET.fullmatch(target):
                    raise ValueError(
                        f"the entry point {name!r} = {target!r} is not valid; write it as "
                        'name = "module:object"'
                    )

    def extensions(self, *, for_this_machine: bool = True) -> list[Extension]:
        """For this machine, optional CUDA files are left out if there is no nvcc."""
        tables = self.settings.get("extension", [])
        extensions = [self._extension(table, for_this_machine) for table in tables]
        names = [extension.name for extension in extensions]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two extensions are named {repeated[0]}")
        return [extension for extension in extensions if extension.sources]

    def _extension(self, table: Table, for_this_machine: bool) -> Extension:
        name = table.get("name", "")
        if not all(part.isascii() and part.isidentifier() for part in name.split(".")):
            raise ValueError(f'{_PLACE}.name is "{name}"; give a module\'s name, such as "pkg._C"')
        if not table.get("sources"):
            raise ValueError(f"{_PLACE}.sources is missing for {name}; list its files")
        matches = matching(self.root, table["sources"], f"{_PLACE}.sources")
        sources = [p for p in matches if p in table["sources"] or not (self.root / p).is_dir()]
        for folder in table.get("include-dirs", []):
            if not (self.root / folder).is_dir():
                raise ValueError(f'{_PLACE}.include-dirs has "{folder}", which is not a folder')
        arch = self._config.get("arch")
        extension = Extension(
            name,
            str(self.root),
            sources,
            table.get("include-dirs", []),
            ["-O3", "-DNDEBUG", *table.get("cxx-flags", [])],
            [*table.get("cuda-flags", [])],
            table.get("link-flags", []),
            table.get("sycl-flags", []),
            with_sycl=any(path.endswith(".sycl") for path in sources),
            rules=[self._rule(rule, sources) for rule in table.get("files", [])],
            headers=table.get("headers", "auto"),
            device_code=table.get("device-code", ""),
            has_own_standard=True,
            torch_target=table.get("torch-target", ""),
            arch=";".join(arch) if isinstance(arch, list) else arch,
            default_arch=";".join(self.settings.get("architectures", [])),
            common_flags=["-O3", _WITH_CUDA],
        )
        if self.settings.get("carry-runtime", True):
            extension.carried_runtime = path_to_runtime(self.name, name)
        if not any(re.match(r"-O|--optimize", flag) for flag in extension.cuda_flags):
            extension.cuda_flags.insert(0, "-O3")
        if "py-limited-api" in table:
            place = f"{_PLACE}.py-limited-api"
            extension.oldest_python = oldest_python_in(table["py-limited-api"], place)
        if table.get("dlink"):
            extension.cuda_flags.append("-rdc=true")
            wanted = ("-L", "-l")
            extension.device_link = [f for f in extension.link_flags if f.startswith(wanted)]
        self._choose_cuda(extension, table.get("cuda"), for_this_machine)
        return extension

    def _rule(self, table: Table, sources: list[str]) -> FileRule:
        place = f"{_PLACE}.files.match"
        files = [f for f in matching(self.root, table.get("match", []), place) if f in sources]
        if not files:
            raise ValueError(f"{place} is {table.get('match', 'missing')}; it must match a source")
        return FileRule(files, table.get("flags", []), table.get("architectures", []))

    def _choose_cuda(self, extension: Extension, choice: str | None, is_for_here: bool) -> None:
        cpu_sources = [path for path in extension.sources if not path.endswith(CUDA_ENDINGS)]
        if choice == "optional" and is_for_here and (compiler := extension.missing_compiler()):
            say(f"no {compiler} was found, so {extension.name} is built for the CPU alone")
            extension.sources = cpu_sources
        elif choice or cpu_sources != extension.sources:
            extension.with_cuda = True
            extension.cxx_flags.insert(0, _WITH_CUDA)
            extension.cuda_flags.insert(0, _WITH_CUDA)

    def metadata(self, records: list[_core.BuildRecord] | None) -> StandardMetadata:
        """Without binaries' records it is an sdist's, which leaves dynamic requirements open."""
        metadata = copy.copy(self._stated)
        metadata.version = self.version
        if "requires-python" in metadata.dynamic:
            metadata.requires_python = SpecifierSet(f">={_core.supported('oldest_python')}")
        # An sdist needs 2.2, from which on a wheel must say what its sdist does.
        if metadata.auto_metadata_version == "2.1":
            metadata.metadata_version = "2.2"
        own = [*map(str, metadata.dependencies), *self.settings.get("dependencies", [])]
        if "dependencies" not in metadata.dynamic:
            requirements.check_static(own, records or [], "tool.torchwick.dependencies")
            return metadata
        needed = requirements.merged(own, records or [])
        if requirements.has_own_runtime(records or []) and imports_torchwick(
            self.root / path for path in self.package_files().values()
        ):
            needed = requirements.with_torchwick(needed)
        metadata.dependencies = list(map(Requirement, needed))
        if records is None:
            metadata.dynamic_metadata = ["Requires-Dist"]
        return metadata

    def packages(self) -> list[str]:
        """Folders and single modules, which go at the top of the wheel."""
        if "packages" in self.settings:
            packages = matching(self.root, self.settings["packages"], "tool.torchwick.packages")
            for path in packages:
                if not is_inside(path) or path == os.curdir:
                    raise ValueError(f'tool.torchwick.packages has "{path}"; name a folder inside')
            # An editable install leaves that among them.
            return [p for p in packages if os.path.basename(p) != runtime_folder(self.name)]
        dotted = [table.get("name", "") for table in self.settings.get("extension", [])]
        names = [self.name, f"{self.name}.py", *(n.split(".")[0] for n in dotted if "." in n)]
        found = {
            name: path
            for name in names
            for path in (name, f"src/{name}")
            if (self.root / path).exists()
        }
        if not found and not dotted:
            raise ValueError(
                f"there is no {self.name}/ or src/{self.name}/ in {self.root}, and no extension; "
                "list the packages in tool.torchwick.packages"
            )
        return list(found.values())

    def without_excluded(self, files: list[str]) -> list[str]:
        patterns = matching(self.root, self.settings.get("exclude", []), None)
        excluded = set(files_under(self.root, patterns))
        return [file for file in files if file not in excluded]

    def package_files(self) -> dict[str, str]:
        """From names in the wheel to paths, without what an editable install left among them."""
        built = {t.get("name", "").replace(".", "/") for t in self.settings.get("extension", [])}
        files = {}
        for package in self.packages():
            for path in self.without_excluded(list(files_under(self.root, [package]))):
                name = os.path.relpath(path, os.path.dirname(package) or os.curdir)
                plain = re.sub(r"(\.cp3\w+-win_\w+)?\.pyd$", ".so", ABI_SUFFIX.sub(".so", name))
                if not (plain.endswith(".so") and plain.removesuffix(".so") in built):
                    files[name] = path
        return files
