"""Lean against full, for Python's own objects, casters, ownership, arrays and Python.h."""

import array
import ast
import copy
import gc
import io
import pickle
import re
import subprocess
import sysconfig
import types
import weakref
from pathlib import Path

import numpy as np
import pytest
import torch

import torchwick
from both_ways import BUILDS, FOLDER, assert_same, load_cases
from helpers import GXX, needs_lean, write

pytestmark = [needs_lean, pytest.mark.xdist_group("objects")]


@pytest.fixture(scope="module")
def both(shared_folder):
    return [load_cases(headers, shared_folder, "objects") for headers in BUILDS]


def fail(error):
    raise error


def given(*arguments, **keywords):
    return arguments, keywords


def helpers(module):
    def ended(action):
        """What `action` gives, and the ends and copies of objects before and after that is dropped."""
        gc.collect()
        module.events()
        result = action()
        before, shown = module.events(), repr(result)
        del result
        return shown, before, module.events()

    def is_freed(action):
        reference = weakref.ref(kept := type("Kept", (), {})())
        result = action(kept)
        del kept
        was_alive = reference() is not None
        del result
        return was_alive, reference() is None

    modules = {"array": array, "copy": copy, "io": io, "np": np, "pickle": pickle, "types": types}
    return modules | {
        "m": module,
        "fail": fail,
        "given": given,
        "ended": ended,
        "is_freed": is_freed,
    }


VALUES = """
None ... True -3 300 2**70 1.5 1j "2.5" "é" "€" "" b"a" bytearray(b"b") (1,2) [1,2,3] [1.5] ["a"] [b"a"]
{"a":1.0} {1,2} frozenset() {1:2}.keys() iter([1,2]) range(3) slice(1,None,2) slice(0,1,0) len int io
np.arange(6.0).reshape(2,3) np.arange(6,dtype="i4").reshape(3,2).T np.arange(3,dtype="i4") np.float32(2)
np.dtype("f4") np.broadcast_to(np.ones(3),(2,3)) array.array("f",[1]) memoryview(b"abcd")[::2]
"""
OTHER_FUNCTIONS = """
kinds numbers texts raw measures hashed arithmetic in_place iterated lists past_the_end sequences
dictionaries sets slices cast_text cast_to_list cast_catching caught_as_standard give_attribute written
array_facts elements unchecked_line ensured c_checks c_items c_number
"""
SOURCE_TEXT = "".join(path.read_text() for path in sorted(FOLDER.glob("objects/*.h")))
FOR_ANY_VALUE = [
    *(f"as_{name}" for name in re.findall(r"\bAS\(((?!Type)\w+)\)", SOURCE_TEXT)),
    *(f"cast_{name}" for name in re.findall(r"\bCAST\(((?!name)\w+),", SOURCE_TEXT)),
    *sorted(set(re.findall(r'"(take_(?!several|callback)\w+)"', SOURCE_TEXT))),
    *OTHER_FUNCTIONS.split(),
]

EXPRESSIONS = (
    """
m.made(0), m.references(object()), m.capsules(0), m.attributes(types.SimpleNamespace()), m.stepped([1, 2])
m.a_float, m.a_list, m.added, m.inner.outer, m.inner.later(), m.inner.later.__module__
m.take_several(1, [], {}, ""), m.items(__import__("collections").defaultdict(int))
m.take_several(1, (), {}, "")
m.items({})
m.attributes(1)
m.give_null(0)
m.bad_text(0)
m.iterated(fail(KeyError()) for _ in "a")
m.imported("io"), m.call_plainly(given), m.call_with_names(given), m.printed(io.StringIO())
m.imported("no_such_module")
m.call_plainly(1)
m.call_with_one_name_twice(given)
m.call_in_thread(lambda: 3), m.call_in_thread(lambda: fail(KeyError()))
(f := m.made_function("a"))(), f(times=3), f.__name__, f.__doc__, f.__module__, is_freed(m.made_function)
m.caught(lambda: fail(KeyError("k"))), m.caught(lambda: fail(OSError())), m.caught(dict.popitem)
m.chained(lambda: fail(KeyError("k")))
m.never_returned()
m.take_nested({"a": None, "b": 1.0}), m.take_callback(lambda n, text: n + len(text)), m.take_callback(None)
m.take_callback(lambda n, text: text)
m.take_callback(lambda n, text: fail(KeyError(text)))
m.take_callback(1)
m.give_callback(4)(0), m.give_callback(None), m.give_callback(4).__name__, is_freed(m.give_callback)
m.rest(1), m.rest(1, 2, 3, b=4), m.named_rest(1, 2, c=3), m.named_rest(b=5, a=1), m.only_keywords(a=1)
m.rest(a=1)
m.named_rest(1, a=1)
m.only_keywords(1)
m.placed(), m.placed(2, 3, c=4), m.placed(b=0), m.unnamed(1.0), m.unnamed(1.0, b=2)
m.placed(a=1)
m.placed(1, 2, 3)
m.unnamed("1")
m.unnamed(1.0, None)
[ended(getattr(m.Whole(), f"first_{n}")) for n in (0, 1, 3, 4)], None
[ended(lambda: getattr(m.Whole(), f"first_{n}")()) for n in (0, 3, 4, 6)], None
(w := m.Whole()).first is w.first, setattr(w.first, "id", 8), w.id, w.copied is w.copied, w.first_5().id
ended(lambda: m.Whole().first), ended(lambda: m.Whole().parts), ended(lambda: m.Whole().listed())
ended(lambda: m.Whole(m.Part(4))), ended(lambda: ((w := m.Whole()).use(m.Part(4)), w.used().id, w))
m.Whole().used(), ended(lambda: m.Whole(1)), ended(lambda: m.Whole("a")), setattr(w := m.Whole(), "id", 3), w.id
m.Whole(0)
ended(lambda: m.new_part(4)), m.new_part(0), ended(m.unique_part), ended(m.const_parts), ended(lambda: m.cast_owned(0))
(w := m.Whole()).id, ended(lambda: m.cast_pointer(w)), ended(lambda: m.cast_reference(w)), repr(m.of_type(w)), repr(m.of_type(w.first))
m.cast_pointer(1)
ended(lambda: m.Shared(4)), ended(m.Shared), m.Shared(1).owners(), ended(m.Plainly), m.share_plainly(m.Plainly())
m.keep(s := m.Shared(4)), m.kept() is s, s.owners(), (s := None), ended(m.kept), ended(m.kept_by_pointer), ended(lambda: m.keep(None)), m.kept()
m.keep(m.Plainly())
m.unowned().share()
m.share_part(m.Part(1))
type("Sub", (m.Plainly,), {})
ended(m.lasting), m.lasting() is m.lasting()
(p := m.Puppy()).sound(), p.name, p.part.id, m.same_animal(p) is p, m.name_of(p), m.Tag().id, ended(m.Puppy)
[c.__name__ for c in m.Puppy.__mro__[:4]], isinstance(m.Tag(), m.Label), m.as_label(m.Tag())
ended(lambda: m.animal(0)), ended(lambda: m.animal(1)), m.animal(1).sound(), ended(lambda: m.Dog().part)
(s := type("Sub", (m.Puppy,), {})()).sound(), m.same_animal(s) is s, m.name_of(s)
type("Sub", (m.Dog,), {"__init__": lambda self: None})()
m.same_animal(m.Tag())
m.Animal()
m.Stray()
(a := m.Money(3)) + a, a * 2, 10 - a, -a, a == a, a == 3, a != a, 2 < a, a & a, a.__iadd__(a) is a, a, m.Money.__hash__
m.Money(1) + 1
m.Money(1) & 1
copy.deepcopy(m.Money(4)), m.Money(4).__getstate__()
m.formats(b"abc"), m.made_arrays(0), (v := m.view_of(a := np.ones(3))).base is a, v.flags.writeable, v.flags.owndata
(a := np.ones((2, 2), "f4")) is m.take_floats(a), a is m.take_array(a), m.take_columns(a).strides, m.take_dense(a.T).strides
m.plain.parse("a\\0b"), m.plain.parse("a", list=[], number=2), m.plain.refuse(1), m.plain.nothing()
m.plain.four, m.plain.text, m.plain.__doc__, m.plain.parse.__doc__, m.c_calls(given), m.c_threads(0)
m.plain.parse("a", 1, 2)
m.plain.refuse(np.ones(1))
""".strip().split("\n")
    + [f"m.throw_kind({kind})" for kind in range(11)]
)


def without_release(text):
    """Lean signatures are pybind11 3.1's on a recent Python. Older releases name some types otherwise."""
    text = re.sub(r"(typing_extensions|collections\.abc|types)\.(Buffer|CapsuleType)", r"\2", text)
    if torch.__version__ < "2.14":
        text = re.sub(r"-> (tuple|dict|\*\*kwargs).*", "-> ...", text)
        text = re.sub(r"Callable\[.*", "Callable[...]", text)
        text = re.sub(
            r"(take_float.*?arg0: )(typing.SupportsFloat[^)]*|float)\)", r"\1...)", text, flags=re.S
        )
    return text


def evaluating(expression):
    def evaluate(module):
        try:
            return eval(expression, helpers(module))
        except TypeError as error:
            raise TypeError(without_release(str(error))) from error.__cause__

    return evaluate


@pytest.mark.parametrize("name", FOR_ANY_VALUE)
def test_every_kind_of_value(both, name):
    results = [
        assert_same(both, evaluating(f"repr(m.{name}({value}))"), tuple, note=value)
        for value in VALUES.split()
    ]
    assert any("result" in result for result in results)


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=range(len(EXPRESSIONS)))
def test_expression(both, expression):
    result = assert_same(both, evaluating(expression), tuple)
    # A tuple is meant to succeed, and anything else to fail.
    is_tuple = isinstance(ast.parse(expression, mode="eval").body, ast.Tuple)
    assert ("result" in result) == is_tuple, result


def test_signatures(both):
    def signatures(module):
        owners = [module, *(value for value in vars(module).values() if isinstance(value, type))]
        return {
            (owner.__name__ if owner is not module else "", name): without_release(
                getattr(owner, name).__doc__ or ""
            ).replace(module.__name__, "m")
            for owner in owners
            for name in vars(owner)
            if "pybind11" not in name and name not in ("__doc__", "__module__", "__spec__")
        }

    lean, full = map(signatures, both)
    assert len(full) > 150
    assert {
        key: (lean.get(key), full.get(key)) for key in lean | full if lean.get(key) != full.get(key)
    } == {}


def test_each_function_of_cpython_has_the_signature_that_python_declares():
    header = Path(torchwick.__file__).parent / "include/lean/torchwick_lean/cpython_functions.h"
    rows = re.findall(r"^TORCHWICK_\w+\((\w+),\s+(.*?)\)$", header.read_text(), re.M | re.S)
    assert len(rows) > 150
    # Python 3.13 made one parameter const.
    checks = [
        f'static_assert(std::is_same_v<decltype({name}), {signature}>, "{name}");'
        for name, signature in rows
        if name != "PyArg_ParseTupleAndKeywords"
    ]
    write("check.cpp", "#include <Python.h>\n#include <type_traits>\n" + "\n".join(checks))
    include = sysconfig.get_path("include")
    subprocess.run([GXX, "-std=c++17", "-fsyntax-only", f"-I{include}", "check.cpp"], check=True)
