"""torch::class_ and IValue, with each kind of headers."""

import ast
import copy
import gc
import itertools
import pickle

import pytest
import torch

import torchwick
from both_ways import BUILDS, assert_same, load_cases
from helpers import needs_lean, run_python

pytestmark = [needs_lean, pytest.mark.xdist_group("classes")]


@pytest.fixture(scope="module")
def names(shared_folder):
    for headers in BUILDS:
        load_cases(headers, shared_folder, "classes", is_python_module=False)
    return [f"classes_cases_{headers}" for headers in BUILDS]


def schemas(thing):
    return [str(thing._get_method(name).schema) for name in thing._method_names()]


def assigned(thing, name, value):
    setattr(thing, name, value)
    return getattr(thing, name)


def left_by(classes, action):
    gc.collect()
    before = classes.Pile.living()
    action()
    gc.collect()
    return classes.Pile.living() - before


# p is a Pile, and g requires gradients.
EXPRESSIONS = """
schemas(p), schemas(classes.Anything()), p.push.__doc__, p._type().qualified_name()
[str(getattr(ops, name).default._schema) for name in "weigh labels made same as_pile change".split()], None
p.top(), p.push(5), p.push(times=2, item=6), p.items, p.label, p.owners(), getattr(p, "if")().items
classes.Pile("none", []).top()
p.push("text")
classes.Pile("few")
assigned(p, "label", "é"), assigned(p, "weights", g), ops.weigh(g, p)
assigned(p, "items", [1])
(parts := p.split(torch.int8))[0], parts[1].label, parts[1].items
{name: each.label for name, each in p.by_name({"z": classes.Pile("other", [])}).items()}, None
(again := pickle.loads(pickle.dumps(p))).label, again.items, copy.deepcopy(p).items, p.__getstate__()[0]
classes.Anything().held, copy.deepcopy(classes.Anything((1, [2.5], "x"))).held, assigned(classes.Anything(None), "held", {"a": 1})
ops.labels([p, p], None), ops.labels([], p), ops.made().items, ops.as_pile(p).label
ops.weigh(g, classes.Anything())
ops.as_pile(classes.Anything())
[ops.described(each) for each in (None, 1, 2.5, True, 1j, "a", g, [1], [1.5], [g], ["a"], [[1], [2]], (), (1, (2, [3]), 4, 5), p, [p], {"a": 1}, g.device)], None
[ops.same(each) for each in (None, -3, 1j, "é", g, [[1], [2]], (1, "b"), {"a": [1]}, g.device)], ops.assorted(g)
ops.waited(g), ops.change([1], {"a": 2}, False), ops.change([1], None, False)
left_by(classes, lambda: [p.split(torch.int8), ops.made(), copy.deepcopy(p), p.by_name({"a": ops.made()}), classes.Anything([ops.made()]), ops.same((ops.made(),))]), None
""".strip().split("\n")


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=range(len(EXPRESSIONS)))
def test_expression(names, expression):
    def evaluate(name, g):
        classes = getattr(torch.classes, name)
        given = {"classes": classes, "ops": getattr(torch.ops, name), "g": g}
        given |= {"p": classes.Pile("pile", [1, 2]), "copy": copy, "pickle": pickle}
        return eval(f"({expression})", globals() | given)

    result = assert_same(names, evaluate, lambda: [torch.rand(2, requires_grad=True)])
    # A tuple is meant to succeed, and anything else to fail. A typo would fail alike in both.
    is_tuple = isinstance(ast.parse(f"({expression})", mode="eval").body, ast.Tuple)
    assert ("error" not in result) == is_tuple, result
    assert result.get("error", [""])[0] not in ("NameError", "AttributeError")


@pytest.mark.parametrize("fails", [False, True])
def test_a_caller_sees_what_a_kernel_does_to_its_list_and_dictionary(names, fails):
    for caller, name in itertools.product(names, names):
        seen = getattr(torch.ops, caller).after_changes(f"{name}::change", fails)
        assert seen == "failed " * fails + "b2[7, 2, 3]"


@pytest.mark.parametrize(
    ("parameter", "reason"),
    [
        ("const c10::intrusive_ptr<Another>&", "Another is passed to or from torch"),
        ("std::vector<c10::List<int64_t>>", "within an argument"),
        ("const c10::intrusive_ptr<c10d::ProcessGroup>&", "ProcessGroup"),
    ],
)
def test_what_a_lean_kernel_cannot_take_is_left_to_torchs_headers(parameter, reason):
    source = f"""#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>
        #include <torch/custom_class.h>
        struct Another : torch::CustomClassHolder {{}};
        TORCH_LIBRARY(refused, m) {{ m.def("f", []({parameter} x) {{}}); }}"""
    with pytest.raises(RuntimeError, match=f"(?s){reason}.*torch's own headers"):
        torchwick.build_inline("k", source, is_python_module=False, headers="lean")


def test_a_torch_whose_classes_differ_gives_an_error_with_the_cure(monkeypatch):
    source = """struct One : torch::CustomClassHolder {};
        TORCH_LIBRARY(later, m) { m.class_<One>("One"); }"""
    binary = torchwick.build_inline("k", source, is_python_module=False, headers="lean")
    monkeypatch.setenv("TORCHWICK_WITHOUT", "custom-classes")
    said = run_python(
        f"""
        import torchwick
        try:
            torchwick.load_library({str(binary)!r})
        except ImportError as error:
            print(error)
        """
    )
    assert "needs torch::class_" in said
    assert "upgrade torchwick" in said
