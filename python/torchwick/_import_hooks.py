"""Changes another package's module once it is imported, without importing it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

Change = Callable[[ModuleType], None]


class _ChangeOnImport:
    def __init__(self) -> None:
        self.changes: dict[str, Change] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.changes:
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_change(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name:
                    self.changes[name](module)

            spec.loader.exec_module = execute_and_change  # type: ignore[method-assign]
        return spec


_hook = _ChangeOnImport()


def after_import(name: str, change: Change) -> None:
    """Calls `change` now if the module has been imported, and otherwise when it is."""
    if name in sys.modules:
        change(sys.modules[name])
        return
    _hook.changes[name] = change
    if _hook not in sys.meta_path:
        sys.meta_path.insert(0, _hook)
