"""Rewrites include/lean/operators.tsv from the operator schemas of two torch releases.

    python tools/update_operators.py OLDEST_PYTHON NEWEST_PYTHON

Each argument is an interpreter that has a torch and PyYAML. An overload can be called from lean
source if both releases give it the same signature and the runtime can pass its types. Any other
overload of the same name is listed as deleted, so that source which needs it gets torch's headers
instead of silently picking its neighbour. src/build/lean/operator_table.h describes the format.
"""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

TABLE = Path(__file__).parents[1] / "include" / "lean" / "operators.tsv"

Overload = dict[str, Any]

PLAIN_TYPES = {
    "const Tensor&", "Tensor&", "const Scalar&", "TensorList", "IntArrayRef", "OptionalIntArrayRef",
    "TensorOptions", "int64_t", "double", "bool", "ScalarType", "MemoryFormat", "Device", "Text",
    "const optional<Tensor>&", "const optional<Scalar>&", "optional<int64_t>", "optional<double>",
    "optional<bool>", "optional<ScalarType>", "optional<MemoryFormat>", "optional<Layout>",
    "optional<Device>", "optional<Text>", "optional<ArrayRef<double>>", "optional<Unavailable>",
}  # fmt: skip
RETURN_LETTERS = {
    "void": "", "Tensor": "T", "Tensor&": "R", "const Tensor&": "R", "vector<Tensor>": "L",
    "Scalar": "S", "bool": "b", "int64_t": "i", "double": "d", "ScalarType": "y",
}  # fmt: skip
SPELLINGS = [
    ("::std::", ""), ("at::", ""), ("c10::", ""), (" &", "&"), ("string_view", "Text"),
    ("Generator", "Unavailable"), ("const ITensorListRef&", "TensorList"),
]  # fmt: skip
# torch writes these by hand beside the generated overloads, and lean has no use for them alone.
OMITTED_NAMES = {"index", "index_put_"}


def lean_spelling(text: str) -> str:
    for old, new in SPELLINGS:
        text = text.replace(old, new)
    return text


def describe(function: Any, method: bool) -> Overload:
    from torchgen.api import cpp
    from torchgen.api.types import CppSignatureGroup

    schema = function.func
    signature = CppSignatureGroup.from_native_function(function, method=method).signature
    arguments = list(schema.schema_order_arguments())
    return {
        "name": signature.name(),
        "schema": str(schema.name),
        "method": method,
        "manual": function.manual_cpp_binding,
        "result": lean_spelling(cpp.returns_type(schema.returns).cpp_type()),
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
            overloads += [
                describe(function, variant.name == "method") for variant in function.variants
            ]
    return overloads


def return_letters(result: str) -> str | None:
    if result.startswith("tuple<"):
        letters = [RETURN_LETTERS.get(member) for member in result[6:-1].split(",")]
        return "".join(map(str, letters)) if set(letters) in ({"T"}, {"R"}) else None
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
            is_list = (
                name in positions
                and positions[name] != "s"
                and "List" in overload["parameters"][int(positions[name])][0]
            )
            codes.append(
                ("m" if name in overload["mutated"] and not is_list else "a") + positions[name]
            )
    return " ".join(codes)


def row(overload: Overload, in_both: bool) -> str | None:
    types = [parameter[0] for parameter in overload["parameters"]]
    if not PLAIN_TYPES.issuperset(types):
        return None  # lean source cannot make such an argument, so it cannot pick this overload
    letters = return_letters(overload["result"])
    mutates_optional = any(
        name in overload["mutated"] and "optional" in kind
        for kind, name, _ in overload["parameters"]
    )
    is_factory = overload["options"] or overload["name"].endswith("_like")
    place = "m" if overload["method"] else "F" if is_factory else "f"
    parameters = ";".join(
        kind + (f"={default}" if default else "") for kind, _, default in overload["parameters"]
    )
    columns = [overload["name"], place, parameters]
    if in_both and letters is not None and not mutates_optional:
        columns += [overload["result"], overload["schema"], letters, call_column(overload)]
    return "\t".join(columns)


def main() -> None:
    if sys.argv[1:] == ["--dump"]:
        json.dump(installed_overloads(), sys.stdout)
        return
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    oldest, newest = (
        {
            (overload["schema"], overload["method"]): overload
            for overload in json.loads(subprocess.check_output([python, __file__, "--dump"]))
        }
        for python in sys.argv[1:]
    )
    everything = oldest | newest
    omitted = OMITTED_NAMES | {
        overload["name"] for overload in everything.values() if overload["manual"]
    }
    rows = {
        row(overload, oldest.get(key) == newest.get(key))
        for key, overload in everything.items()
        if overload["name"] not in omitted and not overload["name"].startswith("_")
    }
    header = "# Generated by tools/update_operators.py from PyTorch's operator schemas.\n"
    TABLE.write_text(header + "".join(f"{line}\n" for line in sorted(filter(None, rows))))


if __name__ == "__main__":
    main()
