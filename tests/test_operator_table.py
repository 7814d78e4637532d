"""Every overload in the operator table reaches the dispatcher as its schema says."""

import re
from pathlib import Path

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

import torchwick
from helpers import needs_lean
from torchwick import _core, _runtime

pytestmark = needs_lean

TABLE = Path(_core.__file__).parent / "include" / "lean" / "operators.tsv"
MINOR = torch.__version__.split(".")[1]
ROWS = [
    row
    for row in (line.split("\t") for line in TABLE.read_text().splitlines()[1:])
    if len(row) == 8 and (row[3] == "*" or MINOR in row[3].split()) and "Stream" not in row[2]
]
# A value of each type, in C++ and in Python. N is the parameter's position.
VALUES = {
    "Tensor": ("t[N]", "t[N]"),
    "TensorList": ("TensorList(t.data() + N, 2)", "t[N : N + 2]"),
    "List<optional<Tensor>>": ("List<optional<Tensor>>({nullopt, t[N]})", "[None, t[N]]"),
    "Scalar": ("Scalar(N + 0.5)", "N + 0.5"),
    "int64_t": ("int64_t{N + 3}", "N + 3"),
    "double": ("N + 0.25", "N + 0.25"),
    "bool": ("N % 2 == 0", "N % 2 == 0"),
    "IntArrayRef": ("IntArrayRef({N, 2})", "[N, 2]"),
    "OptionalIntArrayRef": ("OptionalIntArrayRef({N, 2})", "[N, 2]"),
    "SymInt": ("SymInt(N + 3)", "N + 3"),
    "SymIntArrayRef": ("SymIntArrayRef({SymInt(N), SymInt(2)})", "[N, 2]"),
    "OptionalSymIntArrayRef": ("SymIntArrayRef({SymInt(N), SymInt(2)})", "[N, 2]"),
    "ArrayRef<double>": ("ArrayRef<double>({0.5, N})", "[0.5, float(N)]"),
    "ScalarType": ("kHalf", "torch.half"),
    "Layout": ("kStrided", "torch.strided"),
    "Device": ("Device(kCPU)", "torch.device('cpu')"),
    "MemoryFormat": ("MemoryFormat::Contiguous", "torch.contiguous_format"),
    "Text": ('"text"', "'text'"),
    "Generator": ("generator", "generator"),
    "TensorOptions": ("TensorOptions(kInt)", "None"),
    "array<bool,2>": ("std::array<bool, 2>{true, false}", "[True, False]"),
    "array<bool,3>": ("std::array<bool, 3>{false, true, true}", "[False, True, True]"),
    "array<bool,4>": (
        "std::array<bool, 4>{true, false, false, true}",
        "[True, False, False, True]",
    ),
}


class Seen(Exception):
    pass


class FirstCall(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        raise Seen(str(function), tree_map_only(torch.Tensor, id, (args, kwargs)))


def types_of(row):
    for parameter in filter(None, row[2].split(";")):
        kind = parameter.split("=")[0].removeprefix("const ").removesuffix("&")
        yield (kind[9:-1], True) if kind.startswith("optional<") else (kind, False)


def cpp_call(row):
    values = []
    for position, (kind, is_optional) in enumerate(types_of(row)):
        value = re.sub(r"\bN\b", str(position), VALUES[kind][0])
        values.append(f"optional<{kind}>({value})" if is_optional and kind != "Text" else value)
    return f"{'t[31].' if row[1] == 'm' else 'at::'}{row[0]}({', '.join(values)})"


def python_call(row, names):
    kinds = [kind for kind, _ in types_of(row)]
    values = []
    for code in row[7].split():
        if code[0] == "o":
            values += [torch.int32, None, None, None]
        else:
            text = (
                "t[31]"
                if code[1] == "s"
                else re.sub(r"\bN\b", code[1:], VALUES[kinds[int(code[1:])]][1])
            )
            values.append(eval(text, names))
    name, _, overload = row[5].partition(".")
    operator = getattr(getattr(torch.ops.aten, name), overload or "default")
    given = list(zip(operator._schema.arguments, values, strict=True))
    operator(
        *(v for a, v in given if not a.kwarg_only), **{a.name: v for a, v in given if a.kwarg_only}
    )


def first_call(function, *arguments):
    """In inference mode, even an operator that is made of others is seen whole."""
    try:
        with FirstCall():
            function(*arguments)
    except Seen as seen:
        return seen.args
    except Exception as error:
        return type(error).__name__, str(error).split("\n")[0]
    return None


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("part", range(2))
def test_every_overload_passes_its_arguments(part):
    rows = ROWS[part * len(ROWS) // 2 : (part + 1) * len(ROWS) // 2]
    calls = "\n".join(f"[](List_& t, Generator& generator) {{ {cpp_call(row)}; }}," for row in rows)
    source = f"""
        using namespace at;
        using List_ = std::vector<Tensor>;
        void (*const calls[])(List_&, Generator&) = {{{calls}}};
        void call(int i, List_ t, Generator generator) {{ calls[i](t, generator); }}
    """
    module = torchwick.load_inline("everything", source, functions="call", headers="lean")
    wrong, whole = {}, 0
    with torch.inference_mode():
        names = {
            "t": [torch.tensor([i]) for i in range(32)],
            "torch": torch,
            "generator": torch.Generator(),
        }
        for i, row in enumerate(rows):
            lean = first_call(module.call, i, names["t"], names["generator"])
            whole += lean is not None and lean[0].startswith("aten." + row[5])
            if lean != (expected := first_call(python_call, row, names)):
                wrong[row[5]] = lean, expected
    assert wrong == {}
    assert whole > 0.95 * len(rows)


def test_this_torch_has_every_operator_in_the_table():
    calls = {
        (row[5], row[6], sum(4 if code[0] == "o" else 1 for code in row[7].split())) for row in ROWS
    }
    assert [call for call in calls if not _runtime.is_called_directly(call)] == []
