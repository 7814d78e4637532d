"""Lean against full, for classes, enumerations, the GIL and dispatcher operators."""

import ast
import copy
import pickle
import threading
import weakref

import pytest
import torch

from both_ways import assert_same, is_slow
from helpers import needs_lean
from outcomes import neutral

pytestmark = [needs_lean, pytest.mark.xdist_group("differential")]

X = "torch.arange(6.0).view(2, 3).t()"

ENUMERATIONS = """
m.fast, m.Plain.slow, str(m.fast), m.fast.name, m.fast.value, int(m.fast), hash(m.fast), [1, 2, 3, 4][m.fast]
m.Plain(3), m.Plain(7), m.Plain(7).name, m.Scoped(-1), m.Plain.__members__, m.Plain.__module__, bool(m.slow)
m.fast == 3, m.fast != 3, m.fast == m.Plain(3), m.fast == None, m.Scoped.high == 1, m.Scoped.high != m.Scoped.low
m.slow < m.fast, m.fast >= 4, m.fast | 4, 1 & m.fast, m.fast ^ m.fast, ~m.fast
m.Scoped.low.__lt__(m.Scoped.high)
m.flipped(), m.flipped(m.Scoped.low), m.take_plain(m.fast), {m.fast: 1}[m.Plain(3)]
m.flipped(1)
m.flipped(m.fast)
pickle.loads(pickle.dumps(m.fast)), copy.deepcopy(m.Scoped.low)
m.Plain(255), m.Scoped(-128), m.Plain(value=3), m.Plain(m.fast), m.Plain(True), m.fast.__getstate__(), hash(m.Scoped.low)
m.Plain(256)
m.Plain(-1)
m.Scoped(128)
m.Plain(1.0)
m.Plain()
m.fast == 3.0, m.fast == 259, m.fast == "a", m.fast != 3.0, m.Plain(1) == m.Scoped.high, m.Scoped.high == m.Plain(1)
setattr(m.fast, "value", 1)
setattr(m.fast, "other", 1)
"""
CLASSES = f"""
m.Counter(2), m.Counter(start=1, label="a"), m.Counter({X}), m.Counter.limit, m.Counter.__name__, m.Counter.__module__
m.Counter("a")
m.Counter()
m.Unmakeable()
type("Sub", (m.Counter,), {{"__init__": lambda self: None}})()
type("Sub", (m.Unmakeable,), {{}})()
copy.copy(m.Counter(1))
(c := m.Counter(2)).add(3) is c, c.add().add(c).count, c.label, c.level, c.doubled, c.scaled({X})
(c := m.Counter(2)).add(step=None)
m.Counter.add(3)
setattr(c := m.Counter(2), "doubled", 10), setattr(c, "level", m.Scoped.high), c.count, c.level
setattr(m.Counter(2), "count", "a")
setattr(m.Counter(2), "other", 1)
m.by_value(c := m.Counter(2)), c, m.by_pointer(c), c, m.by_pointer(None)
m.by_value(None)
m.moved_out(), m.Sole.__name__
m.by_value(m.Point(1, 2))
m.take_counters([m.Counter(1), m.Counter(2)]), m.kept().y, m.kept() is m.kept(), m.Point(1, 2.5).y
m.Counter(1) == m.Counter(1), m.Counter(1) != m.Counter(1), m.Counter.__hash__
m.by_value(type("Sub", (m.Counter,), {{}})(4)), weakref.ref(m.Counter(1))()
(before := m.Counter.alive(), c := m.Counter(1))[0] - m.Counter.alive(), (c := None), m.Counter.alive() - before
[m.Counter.__dict__[name].__doc__ for name in ("count", "label")], m.Counter.add.__doc__, m.Counter.__init__.__doc__, m.Counter.alive.__doc__
"""
FUNCTIONS = """
m.keywords(1), m.keywords(1, c=torch.int8, b=[]), m.sizes, m.inner.twice(2), m.inner.__name__
m.keywords(1, [2])
m.take_stream(torch.Stream(device="cpu")), m.take_stream(torch.Stream(7, 1, 1))
hasattr(m.inner, "__file__"), m.defaulted()
pickle.loads(pickle.dumps(m.keywords)) is m.keywords
"""
OPERATORS = f"""
ops.scale({X}), ops.scale({X}, factor=0.5), ops.scale.negated({X}), ops.scale({X}.to("meta")), ops.keyed({X})
ops.scale({X}.requires_grad_()), ops.mix({X}.requires_grad_(), None, 1, True, "", None)
ops.scale(1)
ops.throw_pythons(True)
ops.throw_pythons(False)
ops.add_into({X}, out := torch.ones(3, 2)), out
ops.add_into({X}, torch.ones(5))
ops.mix({X}, {X}, -(2**62), False, "é\\0a", 0)
ops.lists([{X}, torch.ones(1)], [1, -2], [0.5, 2.0], [0]), ops.lists([], [], [], None)
ops.lists([{X}], [], [], None)
ops.made(torch.bfloat16, "meta", torch.channels_last, torch.strided), ops.made(torch.int8, "cpu", None, torch.strided)
ops.counted({X}, 3, rest=[None, {X}])
torch._C._dispatch_pystub(m.__name__ + "::keyed", ""), None
ops.scale.default.tags, None
[(str(op._schema), torch._C._dispatch_dump(op.name()).count("FROM_SCHEMA")) for op in (ops.mix.default, ops.lists.default, ops.made.default, ops.throw_kind.default)]
"""
OPERATORS += "".join(f"ops.throw_kind({kind})\n" for kind in range(10))
EXPRESSIONS = [
    line
    for text in (ENUMERATIONS, CLASSES, FUNCTIONS, OPERATORS)
    for line in text.split("\n")
    if line
]


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=range(len(EXPRESSIONS)))
def test_expression(both, expression):
    if "_dispatch_pystub" in expression and is_slow("dispatcher"):
        pytest.skip("set_python_module has no slower route")

    def evaluate(module):
        names = {"m": module, "ops": getattr(torch.ops, module.__name__), "torch": torch}
        return eval(expression, names | {"copy": copy, "pickle": pickle, "weakref": weakref})

    result = assert_same(both, evaluate, tuple)
    # A tuple is meant to succeed, and a typo in it would fail alike in both.
    assert "result" in result or not isinstance(
        ast.parse(expression, mode="eval").body, ast.Tuple
    ), result


def test_a_missing_kernel_is_reported_by_the_dispatcher(both):
    messages = []
    for module in both:
        with pytest.raises(NotImplementedError) as failure:
            getattr(torch.ops, module.__name__).scale(torch.ones(1).to_sparse())
        messages.append(neutral(failure.value).split("\n")[0])
    assert messages[0] == messages[1]


@pytest.mark.parametrize("how", ["guarded", "wrapped", "released"])
def test_other_threads_run_while_the_gil_is_released(both, how):
    flag = torch.zeros(1, dtype=torch.int32)

    def answer():
        while flag.item() != 1:
            pass
        flag.fill_(2)

    (thread := threading.Thread(target=answer)).start()
    assert getattr(both[0], f"wait_{how}")(flag, 60_000)
    thread.join()


def test_a_python_class_may_have_two_bound_bases(both):
    def evaluate(module):
        class Both(module.Counter, module.Point):
            def __init__(self):
                module.Counter.__init__(self, 4)
                module.Point.__init__(self, 1, 2.5)

        return (made := Both()).add(1) is made, made.count, made.y

    assert "result" in assert_same(both, evaluate, tuple)
