"""Starts torchwick in the Pythons in which an installer builds, under `torchwick run`.

pip's isolation hides the user's packages. This shows torchwick and the user's torch, whose headers
a full build must use, and then whatever those two import.
"""

import importlib.machinery
import importlib.util
import json
import os
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

_FROM_THE_USER = ("torch", "torchgen", "functorch", "torchwick")


class _UsersPackages:
    def __init__(self, path: list[str], is_last_resort: bool) -> None:
        self._path = path
        self._is_last_resort = is_last_resort

    def find_spec(
        self, name: str, path: object = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        is_needed = "torch" in sys.modules or "torchwick.cpp_extension" in sys.modules
        if path is None and (is_needed if self._is_last_resort else name in _FROM_THE_USER):
            return importlib.machinery.PathFinder.find_spec(name, self._path)
        return None

    def find_distributions(self, context: Any) -> Iterable[Any]:
        """pip does not install torch for the build, and a setup.py may ask for its version."""
        from importlib.metadata import DistributionFinder, MetadataPathFinder

        if self._is_last_resort or context.name not in _FROM_THE_USER:
            return ()
        return MetadataPathFinder().find_distributions(
            DistributionFinder.Context(name=context.name, path=self._path)
        )


def _run_the_hidden_sitecustomize() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


def _start() -> None:
    python, *path = json.loads(os.environ.get("TORCHWICK_PARENT", '[""]'))
    if python != f"{sys.implementation.cache_tag}{getattr(sys, 'abiflags', '')}":
        return
    sys.meta_path.insert(0, _UsersPackages(path, False))
    sys.meta_path.append(_UsersPackages(path, True))
    import torchwick
    from torchwick._wrapper.other_builders import reach_other_builders

    torchwick.install()
    reach_other_builders()
    # `setup.py develop` runs a pip, and so does `pip --python`. That starts the builds in its turn.
    if sys.orig_argv[1:3] == ["-m", "pip"] or "".join(sys.orig_argv[1:2]).endswith(
        "pip-runner__.py"
    ):
        from torchwick._install import install_in_build_children

        install_in_build_children(path)


_run_the_hidden_sitecustomize()
_start()
