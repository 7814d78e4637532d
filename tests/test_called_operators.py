"""A lean binary lists the operators that it calls, and audits and requirements follow from that."""

import json
import subprocess
from pathlib import Path

import pytest

import torchwick
from audits import binary_of, false_claims, finding, package_of, verdicts
from binaries import torch_folder, wheel
from helpers import needs, needs_lean, needs_nvcc, run_cli, write
from projects import hook, project, requirements_of, unpacked, wheel_of
from toolchains import made_up_torch
from torchwick import _core

pytestmark = needs_lean

MINGW = "x86_64-w64-mingw32-g++-posix"
HEAD = "#include <torch/extension.h>\n"
# It names `qr`, `cos` and `tan` and the other overloads of `add` and `sum`, and calls none of them.
SOURCE = f"""{HEAD}
struct Matrix {{ int qr() const {{ return 1; }} }};
inline torch::Tensor never_used(torch::Tensor x) {{ return x.cos(); }}
template <class T> T never_made(T x) {{ return at::tan(x); }}
torch::Tensor f(torch::Tensor x) {{ return (-at::add(x, Matrix().qr()))[0].sum(); }}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {{ m.def("f", f); }}
"""
CALLS = ("add.Scalar", "neg", "select.int", "sum")
SMALL = ["-O2", "-ffunction-sections", "-fdata-sections"]
QUICK = 'cxx-flags = ["-O0"]'
MPS = "std::get<0>(at::_scaled_dot_product_attention_math_for_mps(x, x, x))"


def calling(expression):
    body = f"auto& x = *static_cast<at::Tensor*>(tensor); x = {expression};"
    return {"a.cpp": f'{HEAD}extern "C" void f(void* tensor) {{ {body} }}'}


def build_with_torch(monkeypatch, version):
    made_up_torch(monkeypatch, f"__version__ = '{version}'\ncuda = None\n", {})


@pytest.mark.parametrize(
    ("compiler", "flags", "link_flags"),
    [
        ("g++", [], []),
        ("g++", [*SMALL, "-flto"], ["-flto", "-Wl,--gc-sections", "-s"]),
        pytest.param("clang++", [], [], marks=needs("clang++")),
        pytest.param(
            "clang++",
            [*SMALL, "-flto"],
            ["-flto", "-fuse-ld=lld", "-Wl,--gc-sections,--icf=all", "-s"],
            marks=[needs("clang++"), needs("ld.lld")],
        ),
        pytest.param(MINGW, SMALL, ["-Wl,--gc-sections", "-s"], marks=needs(MINGW)),
    ],
)
def test_the_list_is_exact_whatever_builds_it(monkeypatch, compiler, flags, link_flags):
    monkeypatch.setenv("CXX", compiler)
    binary = torchwick.build("a", write("a.cpp", SOURCE), flags, extra_ldflags=link_flags)
    assert torchwick.build_info(binary).operators == CALLS
    assert binary_of(binary)["torch"]["operators"] == list(CALLS)


@pytest.mark.parametrize(
    ("name", "arch"),
    [
        pytest.param("a.cu", "8.0", marks=needs_nvcc),
        pytest.param("a.hip", "gfx90a", marks=[needs("hipcc"), pytest.mark.slow]),
    ],
)
def test_a_gpu_compilers_calls_are_listed(name, arch):
    binary = torchwick.build("a", write(name, SOURCE), arch=arch, headers="lean")
    assert torchwick.build_info(binary).operators == CALLS


def test_files_are_merged_and_what_the_linker_drops_is_not_listed():
    other = """
        __attribute__((visibility("hidden"))) torch::Tensor dropped(torch::Tensor x) { return x.sin(); }
        char before[300000] = {1};
        torch::Tensor g(torch::Tensor x) { return x.exp().sum(); }
        extern "C" void* kept() { return (void*)g; }
    """
    files = [write("a.cpp", SOURCE), write("b.cpp", HEAD + other)]
    binary = torchwick.build("a", files, SMALL, extra_ldflags=["-Wl,--gc-sections"], output=".")
    subprocess.run(["strip", "--strip-all", binary], check=True)
    assert _core.read_binary(str(binary))[0].calls == sorted([*CALLS, "exp"])
    assert "operators    add.Scalar, exp, neg" in run_cli("audit", binary).stdout


@pytest.mark.parametrize(
    ("built_with", "expression", "requirement"),
    [
        ("2.12.0", "at::cholesky(x)", "torch<2.14,>=2.10"),
        ("2.16.0", "std::get<0>(at::linalg_polar(x))", "torch>=2.14"),
        ("2.12.0", "at::linalg__powsum(x.cholesky())", "torch<2.14,>=2.11"),
        # It gained an argument in 2.12, which an earlier build leaves to its default.
        ("2.11.0", MPS, "torch>=2.10"),
        ("2.13.0", MPS, "torch>=2.12"),
        ("2.12.0", "at::cholesky(x) * TORCH_VERSION_MINOR", "torch==2.12.*"),
    ],
)
def test_a_wheel_requires_the_releases_that_have_its_operators(
    monkeypatch, built_with, expression, requirement
):
    build_with_torch(monkeypatch, built_with)
    built = wheel_of(project(calling(expression), QUICK))
    assert requirements_of(built) == [requirement]
    assert package_of(built)["claims"] == []


@pytest.fixture
def cholesky(monkeypatch, no_torch):
    """A project that calls it, and a torch to build with that has it."""
    build_with_torch(monkeypatch, "2.12.0")
    return lambda **options: project(calling("at::cholesky(x) + 1"), QUICK, **options)


def test_an_audit_names_an_operator_that_a_release_lacks(cholesky):
    built = wheel_of(cholesky())
    assert verdicts(built, "torch", "2.10", "2.13", "2.14", "2.99") == [
        *["compatible"] * 2,
        *["incompatible"] * 2,
    ]
    text = finding(binary_of(built, torch="2.16")["findings"], "operator-missing")
    assert "it calls cholesky, which torch 2.16" in text
    assert "cholesky was removed after 2.13" in text
    assert "install torch>=2.10,<2.14" in text

    binary, name = unpacked(built) / "demo/_C.so", built.name
    wide = wheel(f"wide/{name}", binary, requires=["torch>=2.10", "torchwick"])
    text = finding(package_of(wide)["claims"], "claim-torch")
    assert "torch 2.14 to" in text
    assert "calls cholesky" in text
    assert "must require torch>=2.10,<2.14" in text
    assert false_claims(wheel(name, binary, requires=["torch>=2.10,<2.14", "torchwick"])) == []


def test_an_installer_is_not_misled_about_such_a_wheel(cholesky):
    def build_as_pip_does(root):
        promised = hook(root, "prepare_metadata_for_build_wheel", "meta")
        return root / "dist" / hook(root, "build_wheel", "dist", None, f"meta/{promised}")

    with pytest.raises(RuntimeError, match=r"need torch>=2.10,<2.14.*tool.torchwick.dependencies"):
        build_as_pip_does(cholesky())
    built = build_as_pip_does(cholesky(tool='dependencies = ["torch>=2.10,<2.14"]'))
    assert requirements_of(built) == ["torch<2.14,>=2.10"]
    with pytest.raises(ValueError, match=json.dumps("torch<2.14,>=2.10")):
        wheel_of(cholesky(head='dependencies = ["torch>=2.10"]'))


def test_a_later_torch_is_judged_by_its_own_files():
    binary = torchwick.build("a", write("a.cpp", SOURCE))

    def findings(version, *names):
        exports = [f"_ZN2at4_ops{len(name)}{name}4callERKNS_6TensorE" for name in names]
        torch = torch_folder(version, {"libtorch_cpu.so": ["other", *exports]}) / "torch"
        return binary_of(binary, torch=torch)["findings"]

    kept = ["add_Tensor", "add_Scalar", "select_int", "sum"]
    assert "it calls neg, which torch 2.40" in finding(
        findings("2.40.0", *kept, "neg_", "negative"), "operator-missing"
    )
    for found in (findings("2.41.0", *kept, "neg"), findings("2.42.0")):
        assert [each["code"] for each in found] == ["release-unknown"]


def test_the_installed_torch_agrees_with_the_table_on_every_operator():
    import torch

    table = Path(_core.__file__).with_name("include") / "lean/operators.tsv"
    rows = [line.split("\t") for line in table.read_text().splitlines()[1:]]
    rows = [row for row in rows if len(row) > 5]
    minor = torch.__version__.split(".")[1]
    absent = {row[5] for row in rows} - {r[5] for r in rows if {"*", minor} & set(r[3].split())}

    def missing(names):
        marks = "".join(f"torchwick calls {name}\\0" for name in names)
        binary = torchwick.build("a", write("a.cpp", f'char marks[] = "{marks}";'))
        found = binary_of(binary, torch=torch.__path__[0])["findings"]
        faults = [each for each in found if each["code"] == "operator-missing"]
        return {line.split()[0] for fault in faults for line in fault["evidence"]}, bool(faults)

    assert missing({row[5] for row in rows} - absent) == (set(), False)
    assert missing(absent) == (absent, True)
