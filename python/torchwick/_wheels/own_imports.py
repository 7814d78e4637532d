"""Whether a package's Python code needs torchwick, as it does for `torchwick.custom_op`."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterable
from pathlib import Path

from torchwick._paths import AnyPath


def _has_plain_import(module: ast.Module) -> bool:
    """One under `if` or `try` is taken to be optional."""
    waiting: list[ast.AST] = [module]
    while waiting:
        match node := waiting.pop():
            case ast.Import(aliases):
                names = [alias.name for alias in aliases]
            case ast.ImportFrom(str(name), _, 0):
                names = [name]
            case ast.If() | ast.Try() | ast.expr():
                continue
            case _:
                names = []
                waiting += ast.iter_child_nodes(node)
        if any(name.partition(".")[0] == "torchwick" for name in names):
            return True
    return False


def imports_torchwick(files: Iterable[AnyPath]) -> bool:
    for file in files:
        if os.fspath(file).endswith(".py") and b"torchwick" in (text := Path(file).read_bytes()):
            try:
                if _has_plain_import(ast.parse(text)):
                    return True
            except (SyntaxError, ValueError):  # a template, or code for a newer Python
                continue
    return False
