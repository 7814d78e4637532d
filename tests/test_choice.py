"""Lean where it behaves as full does, and otherwise full, with the reason."""

import logging
import re
from pathlib import Path

import pytest
import torch

import torchwick
from helpers import build_value, compiled, logged, needs, needs_lean, value_source, write
from torchwick import _core, build_info, build_inline, load_inline

pytestmark = needs_lean

LEAN = Path(__file__).parents[1] / "include" / "lean"
NEEDS_FULL = "#include <c10/core/QScheme.h>\n" + value_source("c10::COMPILE_TIME_NUM_QSCHEMES")


def test_fallback_names_its_cause_and_is_cached():
    source = write("k.cpp", NEEDS_FULL)
    with logged() as messages:
        binary = torchwick.build("falls", source)
    info = build_info(binary)
    assert info.headers == "full"
    assert info.reason.startswith(f"{source}:1: c10/core/QScheme.h")
    assert any("needs torch's own headers" in m and info.reason in m for m in messages)
    with logged() as messages:
        again = build_info(torchwick.build("falls", source))
    assert (again.cached, again.reason, compiled(messages)) == (True, info.reason, [])
    with pytest.raises(RuntimeError, match="with lean headers"):
        torchwick.build("falls", source, headers="lean")


@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++", marks=needs("clang++"))])
@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("auto f(float* p) { return at::for_blob(p, {1}).resizeable_storage(); }", "resizeable"),
        ("auto f(torch::Tensor x) { return x.grad_fn(); }", "grad_fn"),
        ("struct F : torch::autograd::Node {};", "Node"),
        ('TORCH_LIBRARY(a, m) { m.def("f", [](c10::SymFloat) {}); }', "operator with this type"),
        (
            'TORCH_LIBRARY(a, m) { m.def("f", [] { return std::unordered_map<int64_t, bool>(); }); }',
            "operator with this type",
        ),
        (
            'struct A {}; enum B {}; PYBIND11_MODULE(x, m) { py::enum_<B>(m, "B"); m.def("f", [](A) {}); }',
            "A is passed",
        ),
        ("#include <ATen/TensorIterator.h>", "ATen/TensorIterator.h"),
        ('PYBIND11_MODULE(x, m) { m.def("f", [](long double) {}); }', "long double"),
        ('extern "C" void elsewhere(); void f() { elsewhere(); }', "elsewhere"),
        ("#ifdef AT_PARALLEL_OPENMP\n#endif", "AT_PARALLEL_OPENMP"),
        ("#ifndef CUDA_KERNEL_ASSERT\n#endif", "CUDA_KERNEL_ASSERT"),
        ("#if NEW\n#endif\n#define NEW (HAVE_FORK > 0)", "HAVE_FORK"),
        ("void f() try {} catch (const c10::Error& e) { throw e; }", "c10::Error"),
        ("#if PY_MAJOR_VERSION > 2\n#endif", "PY_MAJOR_VERSION"),
        ("#if __has_include(<ATen/Version.h>)\n#endif", "ATen/Version.h"),
    ],
)
def test_the_reason_has_the_line_and_the_name(monkeypatch, compiler, line, name):
    monkeypatch.setenv("CXX", compiler)
    with pytest.raises(RuntimeError) as failure:
        build_inline("why", f"// one\n// two\n{line}\n", headers="lean")
    assert re.search(rf"lean headers: main\.cpp:3: .*{name}", str(failure.value).split("\n")[0])


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (
            "#include <ATen/Dispatch_v2.h>\nat::ScalarType all[] = {AT_FLOAT8_TYPES};\n#define D AT_DISPATCH_V2",
            "newest_float8",
        ),
        (
            "#define STRIP_ERROR_MESSAGES\n#include <c10/util/Exception.h>",
            "act on STRIP_ERROR_MESSAGES",
        ),
        (
            '#include <pybind11/pybind11.h>\nauto name = "__init__"; int class_;',
            "bound by its name",
        ),
    ],
)
def test_what_depends_on_torchs_release_or_settings_is_left_to_its_headers(source, reason):
    class Chosen(Exception):
        pass

    def stop_at_the_notice(record):
        if "needs torch's own headers, which" in record.getMessage():
            raise Chosen(record.getMessage())

    before = "" if "#define" in source else "#include <ATen/ATen.h>\n"
    with logged(), pytest.raises(Chosen, match=reason):
        logging.getLogger("torchwick").handlers[-1].emit = stop_at_the_notice
        build_inline("why", before + source, no_implicit_headers=True)


def test_torchs_own_include_paths_do_not_hide_the_lean_headers():
    from torch.utils.cpp_extension import include_paths

    options = {"extra_include_paths": include_paths(), "headers": "lean"}
    assert load_inline("paths", "int f() { return 1; }", functions="f", **options).f() == 1
    with pytest.raises(RuntimeError, match=r"TypeSafeSignMath\.h.*no lean form"):
        build_inline(
            "mixed", "#include <c10/util/TypeSafeSignMath.h>", no_implicit_headers=True, **options
        )


def test_the_variable_changes_the_default_but_not_a_stated_choice(monkeypatch):
    source = write("k.cpp", value_source(1))
    monkeypatch.setenv("TORCHWICK_HEADERS", "full")
    assert build_info(torchwick.build("k", source)).headers == "full"
    assert build_info(torchwick.build("k", source, headers="lean")).headers == "lean"
    monkeypatch.setenv("TORCHWICK_HEADERS", "thin")
    with pytest.raises(ValueError, match="TORCHWICK_HEADERS"):
        torchwick.build("k", source)


def test_version_macros_are_the_installed_torchs():
    source = write("k.cpp", value_source("TORCH_VERSION_MINOR", "#include <torch/version.h>"))
    assert build_value(source, headers="lean")[0] == int(torch.__version__.split(".")[1])


def test_names_are_found_in_headers_and_macros_and_need_no_include():
    write(
        "lib/inner.h",
        "inline auto inner(const at::Tensor& x) { return std::get<0>(x.max(0)).OP(); }",
    )
    source = """
        #include <inner.h>
        using namespace std;
        string f(torch::Tensor x) {
          map<int, array<float, 1>> table = {{1, {inner(x).item<float>()}}};
          assert(strlen("a") < INT_MAX);
          return to_string(clamp(table[1][0], 0.0F, FLT_MAX)) + to_string(std::riemann_zeta(2.0));
        }
    """
    module = load_inline(
        "names",
        source,
        functions="f",
        extra_include_paths=["lib"],
        extra_cflags=["-DOP=neg().abs"],
        headers="lean",
    )
    assert module.f(torch.tensor([1.0, 3.0])) == "3.0000001.644934"


def test_openmp_stays_lean():
    source = "#include <omp.h>\nint f() { int n = 0;\n#pragma omp parallel num_threads(2) reduction(+: n)\nn += 1;\nreturn n; }"
    assert (
        load_inline("threads", source, functions="f", extra_cflags=["-fopenmp"], headers="lean").f()
        == 2
    )


def test_headers_are_scanned_however_they_are_reached(monkeypatch):
    header = write("far/config.h", "#ifdef CAFFE_ENFORCE\n#endif")
    with pytest.raises(RuntimeError, match=r"config\.h:1: the source tests CAFFE_ENFORCE"):
        build_inline("k", f'#define CONFIG "{header}"\n#include CONFIG', headers="lean")
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", str(header.parent))
    with pytest.raises(RuntimeError, match=r"config\.h:1: the source tests CAFFE_ENFORCE"):
        build_inline("k", "#include <config.h>", headers="lean")
    assert build_inline(
        "k", "#include <config.h>", extra_cflags=["-DCAFFE_ENFORCE"], headers="lean"
    ).exists()


@pytest.mark.parametrize(
    "header",
    [
        header
        if header in ("ATen/ATen.h", "torch/extension.h")
        else pytest.param(header, marks=pytest.mark.slow)
        for header in re.findall(r"^([\w/.]+)\t", (LEAN / "headers.tsv").read_text(), re.M)
        if not re.search(r"cuda/|CUDA|hip/|^THC|^torch/version.h", header)
    ],
)
def test_each_header_brings_what_torchs_brings(header):
    """The preprocessor's answer is in the error, which saves compiling torch's headers."""
    source = f"""
        #include <{header}>
        #define TEXT(x) #x
        #define EXPANDED(x) TEXT(x)
        #include EXPANDED(_GLIBCXX_MATH_H/TORCH_VERSION_MAJOR/missing)
    """
    answers = []
    for headers in ("lean", "full"):
        with pytest.raises(RuntimeError) as failure:
            torchwick.build("k", write("k.cpp", source), ["-E"], headers=headers)
        answers.append(re.search(r"error: (\S+)/missing", str(failure.value))[1])
    assert answers[0] == answers[1]


def test_a_type_of_the_users_prints_its_own_way():
    source = """
        enum Mode { kFast };
        template <class Stream> Stream& operator<<(Stream& out, Mode) { out << "fast"; return out; }
        void f() { TORCH_CHECK(false, "mode ", kFast); }
    """
    with pytest.raises(RuntimeError, match="mode fast"):
        load_inline("printed", source, functions="f", headers="lean").f()


def test_a_function_that_only_the_source_declares_is_left_for_the_import():
    with logged() as messages, pytest.raises(ImportError, match=r"undefined symbol.*twice"):
        load_inline("declared", "torch::Tensor twice(torch::Tensor x);", functions="twice")
    assert any("main.cpp:1: twice is not defined" in m for m in messages)
    assert compiled(messages) == ["main.cpp"]


def test_an_operator_that_not_every_release_has_ties_the_binary():
    rows = [line.split("\t") for line in (LEAN / "operators.tsv").read_text().splitlines()[1:]]
    name = next(
        row[0]
        for row in rows
        if row[1:3] == ["f", "const Tensor&"] or row[1:3] == ["f", "const Tensor&;bool=false"]
        if torch.__version__.split(".")[1] in row[3].split()
    )
    binary = build_inline(
        "tied", f"auto f(at::Tensor x) {{ return at::{name}(x); }}", headers="lean"
    )
    assert _core.read_binary(str(binary))[0].torch == torch.__version__


def test_the_empty_module_of_python_h_is_lean():
    source = """
        #include <Python.h>
        #include <torch/library.h>
        static PyMethodDef methods[] = {{NULL, NULL, 0, NULL}};
        PyMODINIT_FUNC PyInit_hollow(void) {
          static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "hollow", "Empty.", -1, methods};
          return PyModule_Create(&definition);
        }
        TORCH_LIBRARY(hollow, m) { m.def("seven", []() -> int64_t { return 7; }); }
    """
    assert torchwick.load("hollow", write("k.cpp", source), headers="lean").__doc__ == "Empty."
    assert torch.ops.hollow.seven() == 7


def test_without_openmp_a_range_is_not_shared():
    source = "int f() { int calls = 0; at::parallel_for(0, 1 << 20, 1, [&](auto, auto) { ++calls; }); return calls; }"
    assert load_inline("serial", source, functions="f", headers="lean").f() == 1


def test_a_header_is_lean_by_its_long_name_too():
    source = (
        "#include <torch/csrc/api/include/torch/types.h>\nauto f() { return torch::ones({2}); }"
    )
    assert torchwick.load_inline("long", source, functions="f", headers="lean").f().tolist() == [
        1,
        1,
    ]
