"""Dispatcher operators: from TORCH_LIBRARY, from torch::stable, and from bound functions."""

import re
import subprocess

import pytest
import torch

import torchwick
from helpers import needs_lean, run_python, write
from torchwick import _core, build_info, build_inline, custom_op, load_inline

pytestmark = needs_lean

RELEASE = ".".join(torch.__version__.split(".")[:2])
FUNCTIONS = """
torch::Tensor scale(torch::Tensor x, double factor, std::optional<torch::Tensor> bias) {
  return bias ? x * factor + *bias : x * factor;
}
void add_into(const torch::Tensor& x, torch::Tensor out) { out.add_(x); }
std::tuple<torch::Tensor, std::vector<torch::Tensor>> many(std::vector<torch::Tensor> xs, at::IntArrayRef sizes, int n, bool b,
    std::string s, at::ScalarType type, double number) { return {(xs[0] + number).to(type), {xs[1] * n}}; }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("scale", scale, py::arg("x"), py::arg("factor") = 2.0, py::arg("bias") = py::none());
  m.def("add_into", add_into);
  m.def("many", many);
  m.def("overloaded", [](int) {}).def("overloaded", [](double) {});
  m.def("mapping", [](std::map<int, int>) {});
}
"""
STABLE = """
#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>
#include <torch/csrc/stable/tensor.h>
using torch::stable::Tensor;
Tensor filled(const Tensor& x, double value) {
  STD_TORCH_CHECK(x.scalar_type() == torch::headeronly::ScalarType::Float, "floats only");
  return torch::stable::fill_(torch::stable::empty_like(x), value);
}
STABLE_TORCH_LIBRARY(NAME, m) { m.def("filled(Tensor x, float value) -> Tensor"); }
STABLE_TORCH_LIBRARY_IMPL(NAME, CPU, m) { m.impl("filled", TORCH_BOX(&filled)); }
"""


@pytest.fixture(scope="module")
def bound(shared_folder):
    return load_inline("bound", FUNCTIONS, build_directory=shared_folder / "bound", headers="lean")


def test_a_bound_function_passes_opcheck_and_compiles_whole(bound):
    scale = custom_op(bound.scale, fake=lambda x, *_: torch.empty_like(x))
    scale.register_autograd(
        lambda context, grad: (grad * context.factor, None, None),
        setup_context=lambda ctx, inputs, output: setattr(ctx, "factor", inputs[1]),
    )
    add_into = custom_op(bound.add_into, "mine::add_into", mutates_args=[1])
    assert (
        str(torch.ops.bound.scale.default._schema)
        == "bound::scale(Tensor x, float factor=2., Tensor? bias=None) -> Tensor"
    )
    x = torch.randn(3, requires_grad=True)
    torch.library.opcheck(scale, (x, 3.0))
    torch.library.opcheck(add_into, (torch.ones(3), torch.ones(3)))

    @torch.compile(fullgraph=True, backend="aot_eager")
    def both(x):
        out = torch.ones(3)
        torch.ops.mine.add_into(scale(x), out)
        return out

    torch.testing.assert_close(both(x.detach()), 2 * x.detach() + 1)


def test_every_kind_of_argument_has_a_schema_type(bound):
    many = custom_op(bound.many)
    assert str(torch.ops.bound.many.default._schema).endswith(
        "(Tensor[] arg0, SymInt[] arg1, SymInt arg2, bool arg3, str arg4, ScalarType arg5, float arg6) -> (Tensor, Tensor[])"
    )
    first, (second,) = many([torch.ones(1)] * 2, [1], 3, True, "", torch.int8, 2)
    assert (first.item(), first.dtype, second.item()) == (3, torch.int8, 3)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("overloaded", {}, "overloaded; pass schema="),
        ("mapping", {}, "cannot take or give a .*Mapping"),
        ("add_into", {"mutates_args": "out"}, "'out', and the arguments are arg0, arg1"),
        ("scale", {"mutates_args": ["factor"]}, "factor, which is not a tensor"),
    ],
)
def test_what_has_no_schema_says_why(bound, name, options, message):
    with pytest.raises(ValueError, match=message):
        custom_op(getattr(bound, name), **options)


def test_a_library_passes_opcheck_and_its_kernel_may_come_before_its_schema():
    kernel = write(
        "a.cpp",
        '#include <torch/library.h>\n#include <ATen/ATen.h>\nTORCH_LIBRARY_IMPL(late, CPU, m) { m.impl("f", [](const at::Tensor& x) { return x + 1; }); }',
    )
    schema = write(
        "b.cpp",
        '#include <torch/library.h>\nTORCH_LIBRARY(late, m) { m.def("f(Tensor x) -> Tensor"); }',
    )
    torchwick.load("late", [kernel, schema], is_python_module=False, headers="lean")
    torch.library.register_fake("late::f")(lambda x: torch.empty_like(x))
    torch.library.opcheck(torch.ops.late.f, (torch.ones(2),))
    assert (
        torch.compile(lambda x: torch.ops.late.f(x), fullgraph=True, backend="aot_eager")(
            torch.ones(1)
        ).item()
        == 2
    )


def test_a_process_holds_any_number_of_kernels():
    source = """TORCH_LIBRARY(many, m) {
      for (int64_t i = 0; i < 600; ++i) m.def(("f" + std::to_string(i)).c_str(), [i]() { return i; });
    }"""
    binary = build_inline("many", source, headers="lean")
    code = f"import torch; torch.ops.load_library({str(binary)!r}); print(sum(getattr(torch.ops.many, f'f{{i}}')() == i for i in range(600)))"
    assert run_python(code) == "600"


def test_torch_can_open_a_library_itself():
    binary = build_inline(
        "plain",
        'TORCH_LIBRARY(plain, m) { m.def("f", []() -> int64_t { return 3; }); }',
        headers="lean",
    )
    assert (
        run_python(
            f"import torch; torch.ops.load_library({str(binary)!r}); print(torch.ops.plain.f())"
        )
        == "3"
    )


@pytest.mark.parametrize("functions", [None, []])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('m.def("f(Tensor x -> Tensor");', "expected"),
        (
            'm.def("f(Tensor x) -> Tensor", [](int64_t x) { return x; });',
            "doesn't match the expected",
        ),
    ],
)
def test_a_block_that_fails_raises_instead_of_ending_the_process(body, message, functions):
    name = f"bad{len(body)}{functions is None}"
    with pytest.raises(ImportError, match=message):
        load_inline(
            name,
            f"TORCH_LIBRARY({name}, m) {{ {body} }}",
            functions=functions,
            is_python_module=functions is not None,
        )


def test_a_kernel_never_runs_on_a_schema_that_it_does_not_fit():
    load_inline(
        "unfit",
        'TORCH_LIBRARY_IMPL(unfit, CPU, m) { m.impl("f", [](at::Tensor x, at::Tensor) { return x; }); }',
        is_python_module=False,
    )
    torch.library.define("unfit::f", "(Tensor x, int n) -> Tensor")
    with pytest.raises(RuntimeError, match="doesn't match the expected"):
        torch.ops.unfit.f(torch.ones(1), 5)


@pytest.mark.parametrize(
    ("name", "options", "oldest"),
    [
        ("by_default", {}, RELEASE),
        ("by_option", {"torch_target": "2.10"}, "2.10"),
        (
            "by_macro",
            {
                "extra_cflags": [
                    "'-DTORCH_TARGET_VERSION=(((0ULL + 2) << 56) | ((0ULL + 10) << 48))'"
                ]
            },
            "2.10",
        ),
    ],
)
def test_stable_source_is_lean_from_its_target_on(name, options, oldest):
    binary = load_inline(name, STABLE.replace("NAME", name), is_python_module=False, **options)
    assert build_info(binary).headers == "lean"
    assert _core.read_binary(binary)[0].oldest_torch == oldest
    assert not re.search("torch", subprocess.check_output(["nm", "-Du", binary], text=True))
    filled = getattr(torch.ops, name).filled
    assert filled(torch.ones(2), 3).tolist() == [3, 3]
    with pytest.raises(RuntimeError, match="floats only"):
        filled(torch.ones(2).long(), 3)


def test_stable_source_opens_before_torch_and_is_refused_by_an_older_one(monkeypatch):
    binary = build_inline("early", STABLE.replace("NAME", "early"), torch_target=RELEASE)
    code = f"import ctypes; ctypes.CDLL({str(binary)!r}); import torch; print(torch.ops.early.filled(torch.ones(1), 2).item())"
    assert run_python(code) == "2.0"
    monkeypatch.setattr(torch, "__version__", "2.9.0")
    with pytest.raises(
        ImportError, match=rf"built for torch {RELEASE} or newer.*this is torch 2\.9"
    ):
        torchwick.load_library(binary)


@pytest.mark.parametrize(
    ("target", "error"), [("2.1", ValueError), ("2.10.0; x", ValueError), (2.1, TypeError)]
)
def test_a_bad_target_is_named(target, error):
    with pytest.raises(error, match="torch_target"):
        build_inline("k", "", torch_target=target)


@pytest.mark.parametrize("name", [None, "rebuilt::named"])
def test_operators_from_two_builds_of_one_name_each_run_their_own(name):
    operators = []
    for step in (2, 3):
        source = f"torch::Tensor f(torch::Tensor x) {{ return x * {step}; }}"
        module = torchwick.load_inline("rebuilt", source, functions="f")
        operators.append(torchwick.custom_op(module.f, name, fake=torch.empty_like))
        operators[-1].register_autograd(lambda _, grad, step=step: grad * step)
    x = torch.ones(1, requires_grad=True)
    for operator, step in zip(operators, (2, 3), strict=True):
        assert operator(x).item() == torch.autograd.grad(operator(x), x)[0].item() == step
        assert operator(x.to("meta")).is_meta
    assert (torch.ops.rebuilt.named if name else torch.ops.rebuilt_v1.f)(x).item() == 3
