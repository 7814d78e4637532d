"""The same source, built with lean and with full headers, must behave the same."""

import cmath
import contextlib
import fractions

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode

import torchwick
from both_ways import BUILDS, CASES, TAKERS, assert_same, is_slow
from helpers import needs_lean
from outcomes import neutral, outcome, seed

pytestmark = [needs_lean, pytest.mark.xdist_group("differential")]


class Subclass(torch.Tensor):
    pass


TENSORS = [
    lambda: torch.randn(3, 4),
    lambda: torch.randn(4, 3).t(),
    lambda: torch.randn(6, 9)[1::2, 1::2],
    lambda: torch.randn(1, 4).expand(3, 4),
    lambda: torch.randn(2, 3, 4, 5).contiguous(memory_format=torch.channels_last),
    lambda: torch.randn(3, 4, dtype=torch.float64),
    lambda: torch.randn(3, 4).half(),
    lambda: torch.randn(3, 4).bfloat16(),
    lambda: torch.randn(3, 4, dtype=torch.complex64),
    lambda: torch.randint(1, 9, (3, 4)),
    lambda: torch.randint(1, 9, (4,), dtype=torch.uint8),
    lambda: torch.randn(3, 4) > 0,
    lambda: torch.randn(()),
    lambda: torch.randn(0, 4),
    lambda: torch.randn(3, 4, requires_grad=True),
    lambda: torch.randn(4, 3, requires_grad=True).t() * 2,
    lambda: torch.nn.Parameter(torch.randn(2, 3, 4, 5)),
    lambda: torch.randn(3, 4).as_subclass(Subclass),
    lambda: torch.randn(3, 4, device="meta"),
    lambda: torch.randn(3, 4).to_sparse(),
]


@contextlib.contextmanager
def default_double():
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


MODES = [
    torch.no_grad,
    torch.inference_mode,
    default_double,
    lambda: torch.autocast("cpu"),
    lambda: torch.device("meta"),
]


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.calls.append(str(function))
        return function(*args, **(kwargs or {}))


def test_the_two_builds_are_what_they_claim(both):
    assert [torchwick.build_info(module).headers for module in both] == list(BUILDS)
    assert {f"case_{name}" for name in CASES} == {n for n in dir(both[0]) if n.startswith("case_")}


@pytest.mark.parametrize("case", CASES)
def test_tensor_case(both, case):
    name = f"case_{case}"
    seed(1)
    for module in both:  # torch gives some warnings only once in a process
        for make in TENSORS:
            outcome(getattr(module, name), make(), make())
    for make in TENSORS:
        assert_same(both, name, lambda make=make: (make(), make()))
        assert_same(both, name, lambda make=make: (make(), TENSORS[5]()))
    for mode in MODES:
        assert_same(both, name, lambda: (TENSORS[15](), TENSORS[0]()), mode)


def test_the_same_operators_are_dispatched(both):
    # torch's factories detach a result that something else refers to, as the recorder does.
    extra_steps = {"literal_vector", "blob", "blob_of_tensor"}
    if is_slow("indices"):  # Python's indexing may lift the number that it assigns
        extra_steps |= {"index_put_mask", "index_put_number"}
    traces = [{}, {}]
    for module, trace in zip(both, traces, strict=True):
        for case in sorted(set(CASES) - extra_steps):
            x, y = torch.ones(3, 4), torch.ones(3, 4)
            with Recorder() as recorder, contextlib.suppress(Exception):
                getattr(module, f"case_{case}")(x, y)
            trace[case] = recorder.calls
    assert traces[0]["add"] == ["aten.add.Tensor"]
    assert traces[0] == traces[1]


@pytest.mark.parametrize("how", range(17))
@pytest.mark.parametrize("name", ["fail", "fail_wrapped", "caught"])
def test_errors_and_warnings(both, name, how):
    assert_same(both, name, lambda: (how, torch.ones(2, 3)))


@pytest.mark.parametrize("form", range(12))
def test_every_form_of_a_macros_arguments(both, form):
    result = assert_same(both, "fail_in_form", lambda: (form,))
    assert "error" in result or result["warnings"]


def test_printing_follows_the_streams_settings(both):
    for number in (1 / 3, 255, -7, True, 0.1 + 2j, 2**63):
        assert_same(both, "print_scalar", lambda number=number: (number,))
    for make in TENSORS:
        assert_same(both, "print_tensor", lambda make=make: (make().detach(),))
        assert "result" in assert_same(both, "print_facts", lambda make=make: (make(),))
    assert "result" in assert_same(both, "print_undefined", tuple)


def test_the_undefined_dtype_has_torchs_number(both):
    assert "result" in assert_same(both, "undefined_dtype", tuple)


class Index:
    def __index__(self):
        return 3

    def __repr__(self):
        return "Index()"


VALUES = [
    *(
        None,
        True,
        False,
        0,
        -1,
        255,
        256,
        2**31,
        2**63,
        2**64,
        -(2**63),
        1.0,
        -1.5,
        1e300,
        float("nan"),
        1j,
    ),
    *("", "3", "é", "\udc80", b"x", b"\xff", bytearray(b"x"), fractions.Fraction(7, 2), Index()),
    *(np.int32(4), np.float32(2.5), np.float64(2.0), np.True_, np.arange(2), torch.float32),
    *(
        torch.device("cuda", 1),
        torch.device("cpu"),
        torch.channels_last,
        torch.Generator(),
        {"a": 1},
        {1: [2]},
    ),
    *(
        torch.tensor(2),
        torch.tensor(2.5),
        torch.tensor([1, 2]),
        torch.tensor(True),
        torch.Size([2, 3]),
    ),
    *(
        [],
        (),
        [1, 2],
        (1, 2),
        (1.5, "a"),
        [1, None],
        [True, 2],
        [[1], []],
        [2**70],
        range(2),
        {1},
        {1: 2},
    ),
    *([torch.ones(1), torch.ones(2)], [torch.tensor(1), 2], {1: 2}.keys()),
]


@pytest.mark.parametrize("name", TAKERS)
def test_argument_conversion(both, name):
    for value in VALUES:
        if (
            isinstance(value, torch.Generator)
            and name == "take_generator"
            and is_slow("generators")
        ):
            assert both[0].take_generator(value) is value  # of which older releases make another
            continue
        if name == "take_complex" and "error" in outcome(cmath.isnan, value):
            # torch's caster leaves an exception set, which spoils its own message.
            assert outcome(both[0].take_complex, value)["error"][0] == "TypeError"
            continue
        assert_same(both, name, lambda value=value: (value,))
    assert_same(both, name, tuple)
    assert_same(both, name, lambda: (1, 2))
    assert_same(both, name, tuple, arg0=1)


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [
        ((1,), {}),
        ((), {}),
        ((), {"a": 1, "d": "x"}),
        ((1, 2), {"c": torch.ones(1)}),
        ((1,), {"a": 2}),
        ((1,), {"e": 2}),
    ],
)
def test_keywords_and_defaults(both, arguments, keywords):
    assert_same(both, "named", lambda: arguments, **keywords)


def test_signatures_docstrings_and_attributes(both):
    lean, full = (
        {name: neutral(getattr(module, name).__doc__) for name in dir(module) if name[0] != "_"}
        | {"": (module.__doc__, module.answer, type(module.named), module.named.__name__)}
        for module in both
    )
    assert lean == full


@pytest.mark.parametrize(("kind", "dtype"), [("half", torch.float16), ("bfloat16", torch.bfloat16)])
def test_every_reduced_float_converts_alike(both, kind, dtype):
    reduced = torch.arange(-(2**15), 2**15).short().view(dtype)
    # Every float whose low bits are at, just below or just above a rounding boundary.
    upper = torch.arange(-(2**19), 2**19, dtype=torch.int32) << 12
    floats = torch.cat([upper, upper + 1, upper - 1]).view(torch.float32)
    lean, full = (getattr(module, f"from_{kind}")(reduced).view(torch.int32) for module in both)
    assert torch.equal(lean, full)
    lean, full = (getattr(module, f"to_{kind}")(floats).view(torch.int16) for module in both)
    assert torch.equal(lean, full)


@given(x=st.floats(-300, 300, width=32), y=st.floats(-4, 4, width=32))
def test_reduced_arithmetic_rounds_alike(both, x, y):
    assert_same(both, "mixed_half", lambda: (x, y))
    assert_same(both, "mixed_bfloat16", lambda: (x, y))
