"""Rewrites include/lean/operators.tsv from the operator schemas of torch's releases.

    python tools/update_operators.py [--output FOLDER] PYTHON...

Each argument is an interpreter that has a torch and PyYAML; give one for every supported release.
An overload can be called from lean source if the runtime can pass its types. One whose result it
cannot take is listed as deleted, so that source which needs it gets torch's headers instead of
silently picking its neighbour. src/engine/lean/operator_table.h describes the format.
"""

from __future__ import annotations

import argparse
import importlib.metadata
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

LEAN = Path(__file__).parents[1] / "include" / "lean"

Overload = dict[str, Any]

PLAIN_TYPES = {
    "const Tensor&", "Tensor&", "const Scalar&", "TensorList", "IntArrayRef", "OptionalIntArrayRef",
    "TensorOptions", "int64_t", "double", "bool", "ScalarType", "MemoryFormat", "Device", "Text",
    "const optional<Tensor>&", "const optional<Scalar>&", "optional<int64_t>", "optional<double>",
    "optional<bool>", "optional<ScalarType>", "optional<MemoryFormat>", "optional<Layout>",
    "optional<Device>", "optional<Text>", "optional<ArrayRef<double>>", "optional<Generator>",
    "const List<optional<Tensor>>&", "array<bool,2>", "array<bool,3>", "array<bool,4>",
    "Stream", "Layout",
    "ArrayRef<double>", "SymInt", "SymIntArrayRef", "optional<SymInt>", "OptionalSymIntArrayRef",
}  # fmt: skip
RETURN_LETTERS = {
    "void": "", "Tensor": "T", "Tensor&": "R", "const Tensor&": "R", "vector<Tensor>": "L",
    "Scalar": "S", "bool": "b", "int64_t": "i", "double": "d", "ScalarType": "y",
}  # fmt: skip
SPELLINGS = [
    ("::std::", ""), (r"\b(at|c10)::", ""), (" &", "&"), ("string_view", "Text"),
    ("const ITensorListRef&", "TensorList"),
]  # fmt: skip


def lean_spelling(text: str) -> str:
    for old, new in SPELLINGS:
        text = re.sub(old, new, text)
    return text


def signatures(function: Any, method: bool) -> list[Any]:
    """The usual one, and for an `out` function the one that takes its outputs last. Each has a
    `_symint` form if the operator takes symbolic integers."""
    from torchgen.api.types import CppSignatureGroup

    group = CppSignatureGroup.from_native_function(function, method=method)
    has_outputs_last = function.func.is_out_fn() and not function.func.arguments.tensor_options
    return [each for each in group.signatures() if has_outputs_last or not each.faithful]


def describe(function: Any, signature: Any, method: bool) -> Overload:
    from torchgen.api import cpp

    schema = function.func
    arguments = list(schema.schema_order_arguments())
    return {
        "name": signature.name(),
        "schema": str(schema.name),
        "method": method,
        "manual": function.manual_cpp_binding,
        "result": lean_spelling(
            cpp.returns_type(schema.returns, symint=signature.symint).cpp_type()
        ),
        "parameters": [
            [lean_spelling(binding.type), binding.name, lean_spelling(binding.default or "")]
            for binding in signature.arguments()
        ],
        "arguments": [argument.name for argument in arguments],
        "mutated": [argument.name for argument in arguments if argument.is_write],
        "options": schema.arguments.tensor_options is not None,
    }


def installed_overloads() -> list[Overload]:
    import torchgen
    from torchgen.context import native_function_manager
    from torchgen.gen import parse_native_yaml

    folder = Path(torchgen.__file__).parent / "packaged" / "ATen" / "native"
    parsed = parse_native_yaml(str(folder / "native_functions.yaml"), str(folder / "tags.yaml"))
    overloads = []
    for function in parsed.native_functions:
        with native_function_manager(function):
            for method in (variant.name == "method" for variant in function.variants):
                overloads += [
                    describe(function, each, method) for each in signatures(function, method)
                ]
    return overloads


def return_letters(result: str) -> str | None:
    if result.startswith("tuple<"):
        letters = [RETURN_LETTERS.get(member) for member in result[6:-1].split(",")]
        is_known = set(letters) == {"R"} or set(letters) <= {"T", "L", "i", "d"}
        return "".join(map(str, letters)) if is_known else None
    return RETURN_LETTERS.get(result)


def call_column(overload: Overload) -> str:
    """The operator's arguments in schema order, each as a code that operator_table.h explains."""
    positions = {name: str(i) for i, (_, name, _) in enumerate(overload["parameters"])}
    if overload["method"]:
        positions["self"] = "s"
    codes = []
    for name in overload["arguments"]:
        if overload["options"] and name in ("layout", "device", "pin_memory"):
            continue
        if overload["options"] and name == "dtype":
            codes.append("o" + positions["options"])
        elif overload["options"] and name == "memory_format":
            codes.append("f" + positions[name])
        else:
            kind = next((kind for kind, other, _ in overload["parameters"] if other == name), "")
            is_written = (
                name in overload["mutated"] and "List" not in kind and "optional" not in kind
            )
            letter = "l" if kind.startswith("const List<") else "m" if is_written else "a"
            codes.append(letter + positions[name])
    return " ".join(codes)


def row(overload: Overload) -> tuple[str, ...]:
    """All the columns but the releases."""
    types = [parameter[0] for parameter in overload["parameters"]]
    if not PLAIN_TYPES.issuperset(types):
        return ()  # lean source cannot make such an argument, so it cannot pick this overload
    letters = return_letters(overload["result"])
    is_factory = overload["options"] and overload["result"] == "Tensor"
    place = "m" if overload["method"] else "F" if is_factory else "f"
    parameters = ";".join(
        kind + (f"={default}" if default else "") for kind, _, default in overload["parameters"]
    )
    columns = [overload["name"], place, parameters]
    if letters is not None:
        columns += [overload["result"], overload["schema"], letters, call_column(overload)]
    return tuple(columns)


def main() -> None:
    if sys.argv[1:] == ["--dump"]:
        minor = importlib.metadata.version("torch").split(".")[1]
        json.dump([minor, installed_overloads()], sys.stdout)
        return
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=LEAN)
    parser.add_argument("pythons", nargs="+")
    options = parser.parse_args()
    releases: dict[tuple[str, ...], list[str]] = {}
    for python in options.pythons:
        minor, overloads = json.loads(subprocess.check_output([python, __file__, "--dump"]))
        # These are written by hand in torch, and so in the lean headers too.
        manual = {overload["name"] for overload in overloads if overload["manual"]}
        for columns in {row(overload) for overload in overloads if overload["name"] not in manual}:
            if columns:
                releases.setdefault(columns, []).append(minor)
    lines = sorted(
        "\t".join(
            [
                *columns[:3],
                "*" if len(minors) == len(options.pythons) else " ".join(minors),
                *columns[3:],
            ]
        )
        for columns, minors in releases.items()
    )
    header = "# Generated by tools/update_operators.py from PyTorch's operator schemas."
    (options.output / "operators.tsv").write_text("\n".join([header, *lines, ""]))


if __name__ == "__main__":
    main()
