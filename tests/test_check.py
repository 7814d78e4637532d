"""`torchwick check` lists every obstacle in one run, and leaves the project as it is."""

import json
from pathlib import Path

import pytest

from helpers import GXX, needs, needs_lean, needs_nvcc, script, write
from projects import LEAN, project, setup_project
from torchwick._cli import main

pytestmark = needs_lean

MANY = """\
#include <ATen/ATen.h>
#include <ATen/TensorIterator.h>
#ifndef NDEBUG_TOO
#include <c10/core/QScheme.h>
#include <patchlevel.h>
#else
#include <ATen/native/Pool.h>
#endif
#ifdef AT_PARALLEL_OPENMP
#endif
#ifdef C10_BUILD_SHARED_LIBS
#endif
void f(at::Tensor x) { at::TensorIteratorConfig c; c.build(); x.unsafeReleaseTensorImpl(); }
void g(at::Tensor x) { x.quantizer(); }
"""


@pytest.fixture
def check(capsys):
    def run(*words, status=1):
        assert main(["check", "--json", *map(str, words)]) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if status != 2 else printed.err

    return run


def places(report):
    return {
        (each["kind"], each["cause"].split(",")[0].split()[-1]): [
            f"{place['file']}:{place['line']}" for place in each["places"]
        ]
        for each in report["obstacles"]
    }


@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++", marks=needs("clang++"))])
def test_every_obstacle_is_found_in_one_run(check, monkeypatch, compiler):
    monkeypatch.setenv("CXX", compiler)
    other = write("b.cpp", "#include <ATen/ATen.h>\nbool h(at::Tensor x) { return x.quantizer(); }")
    assert places(check(write("a.cpp", MANY), other)) == {
        ("header", "ATen/TensorIterator.h"): ["a.cpp:2"],
        ("header", "c10/core/QScheme.h"): ["a.cpp:4"],
        ("header", "patchlevel.h"): ["a.cpp:5"],
        ("difference", "AT_PARALLEL_OPENMP"): ["a.cpp:9"],
        ("difference", "C10_BUILD_SHARED_LIBS"): ["a.cpp:11"],
        ("name", "TensorIteratorConfig"): ["a.cpp:13"],
        ("name", "unsafeReleaseTensorImpl"): ["a.cpp:13"],
        ("name", "quantizer"): ["a.cpp:14", "b.cpp:2"],
    }


def test_torchs_own_folders_do_not_hide_a_missing_header(check):
    from torch.utils.cpp_extension import include_paths

    source = write("a.cpp", "#ifndef A\n#include <c10/core/QScheme.h>\n#endif")
    report = check(source, *(f"-I{folder}" for folder in include_paths()))
    assert places(report) == {("header", "c10/core/QScheme.h"): ["a.cpp:2"]}


def test_a_scan_needs_no_compiler(check, monkeypatch):
    monkeypatch.setenv("CXX", "/no/compiler")
    assert {name for _, name in places(check(write("a.cpp", MANY), "--depth", "scan"))} == {
        "ATen/TensorIterator.h",
        "TensorIteratorConfig",
        "AT_PARALLEL_OPENMP",
        "C10_BUILD_SHARED_LIBS",
    }


def test_mistakes_are_told_from_what_lean_lacks(check):
    report = check(write("a.cpp", '#include "absent.h"\nint a = "text";'))
    assert [(each["kind"], each["places"][0]["line"]) for each in report["obstacles"]] == [
        ("error", 1),
        ("error", 2),
    ]


@needs_nvcc
def test_device_code_is_read_only_at_that_depth(check):
    text = """\
        #include <ATen/ATen.h>
        __global__ void k(int* a) {
        #ifdef __CUDA_ARCH__
          *a = misspelt;
        #endif
        }
        void f(at::Tensor x) { x.HOST(); }
    """
    source = write("k.cu", text)
    assert places(check(source, "--cuda-flags", "-DHOST=quantizer")) == {
        ("name", "quantizer"): ["k.cu:7"]
    }
    check(source, "--cuda-flags", "-DHOST=dim", status=0)
    (error,) = check(source, "--cuda-flags", "-DHOST=dim", "--depth", "device")["obstacles"]
    assert ("misspelt" in error["cause"], error["places"]) == (True, [{"file": "k.cu", "line": 4}])


def test_only_changed_files_are_parsed_again(check, monkeypatch):
    log = Path("log").absolute()
    cxx = f'case "$*" in *" -c "*) echo "$*" >> {log};; esac; exec {GXX} "$@"'
    monkeypatch.setenv("CXX", str(script("cxx", cxx)))
    write("b.h", "int b;")
    sources = [write("a.cpp", "int a = absent;"), write("b.cpp", '#include "b.h"')]
    first = check(*sources)
    assert (check(*sources), len(log.read_text().splitlines())) == (first, 2)
    write("b.h", "int b = gone;")
    assert (len(check(*sources)["obstacles"]), len(log.read_text().splitlines())) == (2, 3)


def test_a_setup_py_gives_its_files_and_flags_and_writes_nothing(check):
    before = """
import subprocess
open("demo/__init__.py", "w").write("version = 1")
subprocess.run("echo '#include <ATen/TensorIterator.h>' > made.h", shell=True)
class Late(BuildExtension):
    def build_extensions(self):
        self.extensions[0].extra_compile_args = ["-DLATE"]
        super().build_extensions()
"""
    sources = {"a.cpp": "#ifndef LATE\n#error\n#endif\n" + LEAN, "b.cpp": '#include "made.h"'}
    listed = "[CppExtension('demo.a', ['a.cpp']), CppExtension('demo.b', ['b.cpp'])]"
    root = setup_project(sources, f"ext_modules={listed}, cmdclass={{'build_ext': Late}}", before)

    def content():
        return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}

    earlier = content()
    report = check(root)
    assert content() == earlier
    assert places(report) == {("header", "ATen/TensorIterator.h"): ["made.h:1"]}
    assert [(e["name"], e["lean"]) for e in report["extensions"]] == [
        ("demo.a", True),
        ("demo.b", False),
    ]


def test_some_of_a_projects_files(check, capsys):
    helper = "#include <ATen/ATen.h>\nat::Tensor same(at::Tensor x) { return x; }"
    root = project({"helper.cpp": helper, "more/b.cpp": MANY, "module.cpp": LEAN})
    check(root, "--only", "help*", "--depth", "scan", status=0)
    assert main(["check", str(root), "--only", "demo/csrc/more", "--depth", "scan"]) == 1
    printed = capsys.readouterr().out
    assert "TensorIterator.h, which has no lean form\n    csrc/more/b.cpp:2\n" in printed
    assert printed.endswith("demo._C: 4 obstacles in 1 file\n")
    assert "no source matches" in check(root, "--only", "none", status=2)


def test_what_cannot_be_checked_is_refused(check):
    assert "no setup.py" in check(Path.cwd(), status=2)
    assert "absent.cpp" in check("absent.cpp", status=2)
    write("broken/setup.py", "raise SystemExit('set DEMO_HOME')")
    assert "set DEMO_HOME" in check("broken", status=2)
    assert "goes with files" in check("broken", "-I", ".", status=2)
