"""Kernels, the dispatcher, autograd functions and symbolic sizes, with each kind of headers."""

import ast
import gc
import re
import threading
import warnings
import weakref

import pytest
import torch
import torch._dynamo.testing
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.jit._trace import trace
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

import torchwick
from both_ways import BUILDS, assert_same, load_cases
from helpers import needs_gpu, needs_lean, run_python
from outcomes import neutral

pytestmark = [needs_lean, pytest.mark.xdist_group("libraries")]


@pytest.fixture(scope="module")
def binaries(shared_folder):
    return [
        load_cases(headers, shared_folder, "libraries", is_python_module=False)
        for headers in BUILDS
    ]


@pytest.fixture
def libraries(binaries):
    return [getattr(torch.ops, f"libraries_cases_{headers}") for headers in BUILDS]


def symbolic(function):
    """What the function gives for a fake tensor with symbolic sizes, and what it has assumed."""
    mode = FakeTensorMode(shape_env=ShapeEnv())
    x = mode.from_tensor(torch.ones(5, 3), static_shapes=False)
    with mode:
        result = function(x)
    return str(result), [str(guard.expr) for guard in mode.shape_env.guards]


def unbacked():
    return torch._guards.detect_fake_mode().shape_env.create_unbacked_symint()


def within(context, function):
    with context:
        return function()


def backward(ops, outputs, **options):
    """Through the first output only."""
    outputs[0].sum().backward(**options)
    return outputs, ops.seen()


def dual(function):
    with forward_ad.dual_level(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # those of its first use
        return function(forward_ad.make_dual(torch.ones(2), torch.ones(2)))


def twice_backward(y):
    y.sum().backward()
    y.sum().backward()


class Recording(torch.overrides.TorchFunctionMode):
    def __init__(self):
        self.names = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.names.append(function.__name__)
        return function(*args, **kwargs or {})


# x is a plain tensor, and g and h require gradients.
KERNELS = """
ops.old_inferred(g), ops.old_lambda(), ops.old_written(x), ops.old_options(x), ops.old_options(x.to("meta"))
[(str(op._schema), re.findall("kind: ([A-Z_]+)", torch._C._dispatch_dump(op.name()))) for op in (getattr(ops, name).default for name in "old_inferred old_written old_options pure passed_over scalars scalar_list conjugate drawn texts nested pairs boxed_lists renamed summed is_less".split())], None
[ops.scalars(a, b) for a, b in [(1, None), (2.5, True), (True, 1j), (1j, -2), (-(2**63), 0.5)]], ops.scalar_list([1, 2.0, False])
ops.conjugate(1 + 2j), None
ops.drawn(x, None), ops.drawn(x, torch.Generator().manual_seed(3)), ops.seed_of(torch.Generator().manual_seed(4))
ops.texts("é", ["a", ""], None), ops.texts("", [], "b" * 2000)
ops.nested([[1], []], [True, False], None), ops.nested([], [False, False], list(range(300)))
ops.nested([], [True], None)
ops.pairs((1, 2.5), ["cpu", "cuda:1"]), None
ops.boxed_lists([x, g], [True, False], [2.0, 3.0], [None, x]), ops.boxed_lists([], [], None, [])
ops.renamed({"b": x, "a": x + 1}, torch.int8), None
ops.renamed({}, torch.int8)
ops.pure(x), ops.passed_over(g), ops.passed_over.default.tags
ops.call_cat([g, h], 1), ops.call_max(g, 0), ops.call_lists(x), ops.call_renamed(x)
ops.call_in_place(x, 2.5), x, ops.call_out(x, out := torch.empty(0)), out
ops.call_max(x, 5)
ops.call_by_name("aten::sin", g), ops.call_caught(x)
ops.call_by_name("aten::no_such", x)
[ops.is_defined(*name) for name in [("aten::add", "Tensor"), ("aten::add", "int"), ("aten::add.Tensor", ""), ("", "")]], None
within(torch.autocast("cpu"), lambda: (ops.product(g.bfloat16(), h), ops.product(x.double(), None), ops.autocast_state())), ops.autocast_state()
ops.with_autocast(x), ops.autocast_state(), ops.cast_all([g, x.double(), x.long(), x.to("meta")]), ops.below_autograd(g)
ops.stored_values(x), ops.counted()
ops.past_the_end([1, 2])
"""
FUNCTIONS = """
y := ops.power(g, 3), ops.seen(), y.grad_fn.name(), repr(y), [type(edge).__name__ for edge, _ in y.grad_fn.next_functions]
torch.autograd.gradgradcheck(lambda x: ops.power(x, 3), g.double()), ops.seen()
within(torch.no_grad(), lambda: ops.power(g, 2)), within(torch.inference_mode(), lambda: ops.power(g, 2)), ops.power(x, 2)
ops.power(within(torch.inference_mode(), lambda: x.clone().requires_grad_()), 2)
twice_backward(ops.power(g, 2))
(y := ops.power(z := g * 1, 2), z.add_(1), y.sum().backward())[0]
within(torch.autograd.graph.saved_tensors_hooks(lambda t: t * 2, lambda t: t + 1), lambda: ops.power(g, 2)), None
y := ops.power(g, 2), y.register_hook(lambda grad: grad * 5) and 0, y.grad_fn.register_hook(lambda given, _: (given[0] + 1,)) and 0, y.sum().backward(retain_graph=True), g.grad
checkpoint(ops.power, g, 3, use_reentrant=False), checkpoint(ops.power, h, 3, use_reentrant=True).sum().backward(), h.grad
torch.func.grad(lambda x: ops.power(x, 2).sum())(x)
dual(lambda x: ops.power(x, 2))
trace(lambda x: ops.power(x, 2), g)(h), torch.jit.CompilationUnit(f"def f(x):\\n return torch.ops.{ops.name}.power(x, 3)\\n").f(g)
make_fx(lambda x: torch.autograd.grad(ops.power(x, 3).sum(), x))(g).code, None
within(mode := Recording(), lambda: ops.varied(g, None, [], 2)), mode.names
y := ops.varied(g, x, [h, x], 0), y[0].grad_fn.name(), [edge and edge.name() for edge, _ in y[0].grad_fn.next_functions]
torch.autograd.grad(ops.varied(g * 1, h, [h * 2], 0)[0].sum(), h), ops.seen()
backward(ops, ops.varied(g, h, [], 0), inputs=[g], retain_graph=True)[1], g.grad, h.grad
ops.varied(g, None, [], 1)
ops.varied(g * 1, None, [], 4)[1].add_(1)
ops.varied(g, None, [], -1)
ops.own_error(g), None
ops.own_error(x)
ops.undefined_input()
"""
FUNCTIONS += "".join(
    f"backward(ops, ops.varied(z := g * 1, {y}, [h, x], {how}), retain_graph=True), z, g.grad, h.grad\n"
    f"ops.varied(x, {y}, [], {how}), x, within(torch.no_grad(), lambda: ops.varied(g * 1, {y}, [], {how}))\n"
    for how in (0, 1, 2, 4, 8, 9, 12, 16, 24, 32)
    for y in ("None", "h")
)
FUNCTIONS += "".join(f"backward(ops, ops.varied(g, h, [], {kind << 6}))\n" for kind in range(1, 7))
SYMBOLS = """
ops.stretch(g, 2), ops.stretch(x.to("meta"), 1), ops.arithmetic(x[1:], 4), ops.arithmetic(x.t(), -7)
ops.stretch(x.to("meta"), 0)
ops.size_of(x, -1), ops.sizes_of(x), ops.strides_of(x.t()), ops.sizes_of(x.to_sparse()), ops.sizes_of(x.sum()), ops.is_less(1, 2)
ops.size_of(x, 2)
ops.lowest(-(2**63)), ops.lowest(-(2**62)), ops.expected(3), ops.guarded(-(2**63))
ops.summed(g, [6], None, 4), ops.summed(g, [2, -1], [2], None), ops.scaled(x, 2.5)
symbolic(lambda x: ops.stretch(x, x.size(1)).shape), None
symbolic(lambda x: ops.arithmetic(x[1:], x.size(1))), symbolic(lambda x: ops.arithmetic(x.t(), 2))
symbolic(lambda x: (ops.size_of(x, 0), ops.sizes_of(x), ops.strides_of(x), ops.is_less(*x.shape))), None
symbolic(lambda x: ops.size_of(x, 2))
symbolic(lambda x: ops.guarded(x.size(0))), symbolic(lambda x: ops.plain(x.size(1)))
symbolic(lambda x: ops.summed(x, [x.numel(), 1], None, x.size(0))), symbolic(lambda x: ops.summed(x, [-1], x.shape, None))
symbolic(lambda x: [ops.scaled(x, n) for n in (x.size(1), x.size(1) / 2)]), symbolic(lambda x: ops.as_double(x.size(0)))
make_fx(lambda x: torch.autograd.grad(ops.stretch(x, x.size(1)).sum(), x), tracing_mode="symbolic")(g).code, None
"""
EXPRESSIONS = [line for line in (KERNELS + FUNCTIONS + SYMBOLS).split("\n") if line]


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=range(len(EXPRESSIONS)))
def test_expression(libraries, expression):
    def evaluate(ops, x, g, h):
        return eval(
            f"({expression})",
            globals()
            | {"make_fx": make_fx, "checkpoint": checkpoint, "ops": ops, "x": x, "g": g, "h": h},
        )

    def arguments():
        return torch.rand(3, 2), *(torch.rand(3, 2, requires_grad=True) for _ in range(2))

    result = assert_same(libraries, evaluate, arguments)
    # A tuple is meant to succeed, and anything else to fail. A typo would fail alike in both.
    is_tuple = isinstance(ast.parse(f"({expression})", mode="eval").body, ast.Tuple)
    assert ("error" not in result) == is_tuple, result
    assert result.get("error", [""])[0] not in ("NameError", "AttributeError", "TypeError")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda ops: ops.wrong_kind(), RuntimeError, "(?i)expected double"),
        (lambda ops: symbolic(lambda x: ops.expected(x.size(0))), RuntimeError, "int but got s"),
        (lambda ops: ops.call_by_name("aten::mm", torch.ones(1)), RuntimeError, "wrong signature"),
        (
            lambda ops: symbolic(lambda _: ops.guarded(unbacked())),
            torch.fx.experimental.symbolic_shapes.GuardOnDataDependentSymNode,
            "u0",
        ),
    ],
)
def test_errors_that_name_their_source_have_the_same_class(libraries, call, error, message):
    for ops in libraries:
        with pytest.raises(error, match=message):
            call(ops)


class Raising(TorchDispatchMode):
    """Raises the error in place of a call, after letting some through."""

    def __init__(self, error, calls):
        super().__init__()
        self.error, self.calls = error, calls

    def __torch_dispatch__(self, function, _types, arguments=(), keywords=None):
        self.calls -= 1
        if self.calls == -1:
            raise self.error
        return function(*arguments, **keywords or {})


@pytest.mark.parametrize("calls", range(6))
@pytest.mark.parametrize("kind", [KeyError, RuntimeError, NotImplementedError])
def test_pythons_exception_passes_through_an_autograd_function(libraries, kind, calls):
    x = torch.ones(2, 2, requires_grad=True)
    for ops in libraries:
        with (
            pytest.raises(kind, match="from Python") as caught,
            Raising(kind("from Python"), calls),
        ):
            ops.stretch(x, 2).sum().backward()
        assert caught.type is kind


def test_pythons_exception_passes_through_a_call_with_a_dictionary(libraries):
    x = torch.ones(2)
    for ops in libraries:
        with pytest.raises(KeyError, match="from Python"), Raising(KeyError("from Python"), 0):
            ops.call_renamed(x)


def test_a_python_kernels_exception_passes_through_an_autograd_function(libraries):
    def fail(*_):
        raise KeyError("from Python")

    for ops in libraries:
        with torch.library._scoped_library(ops.name, "IMPL") as library:
            library.impl("stretch", fail, "SparseCPU")
            with pytest.raises(KeyError, match="from Python"):
                ops.stretch(torch.ones(2, 2).to_sparse(), 1)


def test_one_compiled_graph_serves_every_size(libraries):
    for ops in libraries:
        counter = torch._dynamo.testing.CompileCounterWithBackend("aot_eager")
        torch._dynamo.reset()
        function = torch.compile(
            lambda x, op=ops.stretch: op(x, x.size(1)).sin(),
            backend=counter,
            dynamic=True,
            fullgraph=True,
        )
        for shape in ((3, 2), (7, 4)):
            x = torch.rand(shape, requires_grad=True)
            results = [function(x), ops.stretch(x, shape[1]).sin()]
            torch.testing.assert_close(*[(y, torch.autograd.grad(y.sum(), x)) for y in results])
        assert counter.frame_count == 1


def test_a_graph_that_saves_its_output_is_freed(libraries):
    gc.disable()
    try:
        x = torch.ones(2, requires_grad=True)
        output = libraries[0].varied(x, None, [], 0)[0]
        references = weakref.ref(output), weakref.ref(output.grad_fn), weakref.ref(x)
        del output, x
        assert [each() for each in references] == [None] * 3
    finally:
        gc.enable()


def test_threads_share_a_function(libraries):
    gradients = []

    def work():
        x = torch.ones(2, 2, requires_grad=True)
        for _ in range(100):
            libraries[0].stretch(x, 2).sum().backward()
        gradients.append(x.grad.sum().item())

    threads = [threading.Thread(target=work) for _ in range(4)]
    for action in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            action(thread)
    assert gradients == [800] * 4


@pytest.mark.parametrize("without", ["symbols", "boxed-calls,symbolic-sizes"])
def test_the_slower_routes_give_the_same(binaries, libraries, without, monkeypatch):
    expression = """(
        ops.scalars(1j, 2), ops.texts("a", ["b"], None), ops.call_lists(x), ops.old_written(x),
        ops.strides_of(x), ops.arithmetic(x, 2), ops.with_autocast(x), ops.cast_all([x]),
        torch.autograd.grad(ops.stretch(x.requires_grad_(), 2).sum(), x), ops.below_autograd(x),
        ops.is_defined("aten::add", "Tensor"), ops.is_defined("aten::add", "int"),
        torch.autograd.grad(checkpoint(ops.power, x, 3, use_reentrant=False).sum(), x),
    )"""
    expected = eval(expression, globals() | {"ops": libraries[1], "x": torch.ones(2, 2)})
    monkeypatch.setenv("TORCHWICK_WITHOUT", without)
    start = f"import torch; from torch.utils.checkpoint import checkpoint; torch.ops.load_library({str(binaries[0])!r}); ops = torch.ops.libraries_cases_lean"
    assert run_python(f"{start}; x = torch.ones(2, 2); print({expression})") == neutral(expected)


def test_in_a_bound_function_the_tracer_sees_its_operators_and_dynamo_sees_nothing():
    source = """
    struct Same : torch::autograd::Function<Same> {
      static torch::autograd::tensor_list forward(torch::autograd::AutogradContext*, at::Tensor x) { return {x, x * 2}; }
      static torch::autograd::tensor_list backward(torch::autograd::AutogradContext*, torch::autograd::tensor_list g) { return {g[0] * 3 + g[1]}; }
    };
    at::Tensor f(at::Tensor x) { auto both = Same::apply(x); return both[0] + both[1]; }
    """
    module = torchwick.load_inline("applied", source, functions="f", headers="lean")
    x = torch.ones(1, requires_grad=True)
    assert torch.autograd.grad(module.f(x), x)[0].item() == 4
    traced = trace(lambda x: module.f(x), x)
    assert traced(torch.full((1,), 5.0)).item() == 15
    assert not re.search("PythonOp", str(traced.graph))

    torch._dynamo.reset()
    with pytest.warns(UserWarning, match="Dynamo does not know"):
        torch.compile(lambda x: module.f(x).backward(), backend="eager")(x)
    files = {code().co_filename for code in torch._dynamo.convert_frame.input_codes.seen if code()}
    assert (x.grad.item(), __file__ in files) == (4, True)
    assert not [file for file in files if file.startswith("<torchwick")]


@needs_gpu
def test_on_a_gpu_backward_runs_in_its_thread_and_autocast_has_its_key(libraries):
    def evaluate(ops, x):
        with torch.autocast("cuda"):
            return ops.power(x, 3), ops.product(x.half(), x), ops.autocast_state()

    def arguments():
        return (torch.rand(3, 2, device="cuda", requires_grad=True),)

    assert "gradients" in assert_same(libraries, evaluate, arguments)
