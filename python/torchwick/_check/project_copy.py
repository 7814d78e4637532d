"""A copy of a project, in which its build files can run and write what they like."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

# Files above this size are data, which no build edits.
_LARGEST_COPIED = 4 << 20
_NOT_COMPILED = (".py", ".pyc", ".pyi", ".so", ".o", ".json", ".txt", ".lock", ".log", ".md", "")


def _is_left_out(folder: Path) -> bool:
    """Earlier builds would make this one skip its steps."""
    is_setuptools_build = folder.name == "build" and any(folder.glob("lib.*"))
    return is_setuptools_build or (folder / "CMakeCache.txt").exists()


class ProjectCopy:
    """It is at the original's own path under `place`, where links stand for all that is around."""

    def __init__(self, original: Path, place: Path) -> None:
        self.original = original
        self._place = place
        self.root = self._copy_of(original)
        self._stamps: dict[Path, int] = {}
        for folder in [*reversed(original.parents), original]:
            self._copy_of(folder).mkdir(exist_ok=True)
            self._lend_history(folder)
            if folder != original:
                self._link_neighbours(folder)
        self._copy(original)

    def _copy_of(self, path: Path) -> Path:
        return self._place / path.relative_to("/")

    def _lend_history(self, folder: Path) -> None:
        """Many projects ask git for their version, or have it fetch submodules, which it skips."""
        if not (folder / ".git").exists() or not shutil.which("git"):
            return

        def git(*words: str) -> str:
            command = ["git", "-C", str(self._copy_of(folder)), *words]
            return subprocess.run(command, capture_output=True, text=True).stdout

        git("clone", "--shared", "--no-checkout", str(folder), ".")
        git("read-tree", "HEAD")
        paths = git("config", "--blob", "HEAD:.gitmodules", "--name-only", "--get-regexp", "path$")
        for key in paths.splitlines():
            git("config", key.removesuffix("path") + "update", "none")

    def _link_neighbours(self, folder: Path) -> None:
        for path in folder.iterdir() if os.access(folder, os.R_OK) else ():
            if path.name != ".git" and not self.original.is_relative_to(path):
                self._copy_of(path).symlink_to(path)

    def _copy(self, folder: Path) -> None:
        for path in folder.iterdir():
            copy = self._copy_of(path)
            if path.name == ".git" or self._place.is_relative_to(path):
                continue
            if path.is_symlink():
                target = path.readlink()
                is_inside = target.is_relative_to(self.original)
                copy.symlink_to(self._copy_of(target) if is_inside else target)
            elif path.is_file() and path.stat().st_size <= _LARGEST_COPIED:
                self._stamps[copy] = Path(shutil.copy2(path, copy)).stat().st_mtime_ns
            elif not path.is_dir() or (path / "pyvenv.cfg").exists():
                copy.symlink_to(path)
            elif not _is_left_out(path):
                copy.mkdir()
                self._copy(path)

    def has_own_source(self) -> bool:
        """Whether something has written a file into it that a compiler might read."""
        paths = (Path(folder, name) for folder, _, names in os.walk(self.root) for name in names)
        return any(
            path.suffix not in _NOT_COMPILED
            and ".git" not in path.parts
            and not path.is_symlink()
            and self._stamps.get(path) != path.stat().st_mtime_ns
            for path in paths
        )

    def in_original(self, text: str) -> str:
        return text.replace(f"{self._place}/", "/")
