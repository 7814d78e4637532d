"""An existing setup.py, with its import line changed or under `torchwick run`."""

import re
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
import torch

import torchwick
from helpers import needs_lean, needs_nvcc, value_of, value_source, write
from projects import (
    C_MODULE,
    EXACT,
    IS_FREE_THREADED,
    LEAN,
    LEAN_NEEDS,
    SERIES,
    built_wheel,
    names_in,
    python_tag,
    requirements_of,
    run,
    run_setup,
    run_with,
    setup_project,
    unpacked,
)

pytestmark = needs_lean

SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
ONE = "ext_modules=[CppExtension('demo._C', ['a.cpp'])]"
LIMITED = "options={'bdist_wheel': {'py_limited_api': 'cp39'}}"


def test_an_untouched_file_builds_lean_under_run():
    root = setup_project(
        {"a.cpp": LEAN},
        f"{ONE}, install_requires=['numpy', 'torch']",
        module="torch.utils.cpp_extension",
    )
    run(sys.executable, "-m", "torchwick", "run", "setup.py", "bdist_wheel", cwd=root)
    (wheel,) = root.glob("dist/*.whl")
    assert (python_tag(wheel), requirements_of(wheel)) == ("py3-none", ["numpy", *LEAN_NEEDS])
    assert (
        run_with(wheel, "import demo._C, torch; print(demo._C.twice(torch.ones(1)).item())")
        == "2.0"
    )


def test_a_changed_import_never_imports_torch_and_builds_the_same_bytes():
    before = "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules))"
    wheel, output = built_wheel(setup_project({"a.cpp": value_source("*__FILE__")}, ONE, before))
    assert output.endswith("False\n")
    assert "the installer was not told" not in output
    shutil.copytree("demo", "elsewhere/demo", ignore=shutil.ignore_patterns("build", "dist"))
    again = built_wheel(Path("elsewhere/demo"), TORCHWICK_CACHE_DIR=Path("other").absolute())[0]
    assert again.read_bytes() == wheel.read_bytes()


def test_equal_names_and_shared_sources_in_parallel():
    sources = {
        "a/k.cpp": "int b(); int c();" + value_source("N * 100 + b() + c()"),
        "b/k.cpp": "int b() { return 10; }",
        "b/k.cc": "int c() { return 1; }",
    }
    arguments = f"ext_modules=[CppExtension(f'demo.m{{n}}', {list(sources)}, define_macros=[('N', n)]) for n in (2, 3)]"
    root = setup_project(sources, arguments)
    run_setup(root, "build_ext", "--inplace", "-j2")
    assert [value_of(root / f"demo/m{n}{SUFFIX}") for n in (2, 3)] == [211, 311]


def test_flags_subclasses_and_options():
    before = """
class Own(BuildExtension):
    def build_extensions(self):
        self.compiler.compiler_so.append('-DSUBCLASS=100')
        super().build_extensions()
"""
    source = """
        #include "x.h"
        #if !defined(NDEBUG) || defined(GONE) || !defined(__OPTIMIZE__)
        #error
        #endif
    """ + value_source("X + SUBCLASS + sizeof(TEXT) + FROM_ENVIRONMENT")
    extension = """CppExtension('demo._C', ['a.cpp'], include_dirs=['inc'], undef_macros=['GONE'],
        define_macros=[('GONE', None)], extra_compile_args={'cxx': ['-DTEXT="a $b"'], 'nvcc': ['--wrong']})"""
    arguments = f"ext_modules=[{extension}], cmdclass={{'build_ext': Own.with_options(no_python_abi_suffix=True, use_ninja=False)}}"
    root = setup_project({"a.cpp": source, "inc/x.h": "#define X 10"}, arguments, before)
    run_setup(root, "build_ext", "--inplace", CPPFLAGS="-DFROM_ENVIRONMENT=1000")
    assert value_of(root / "demo/_C.so") == 1115


def test_a_claim_of_the_limited_api_that_nothing_keeps_is_corrected():
    wheel = built_wheel(setup_project({"a.cpp": C_MODULE}, f"{ONE}, {LIMITED}"))[0]
    assert python_tag(wheel) == EXACT


def test_other_extensions_are_setuptools_and_count_for_the_tag():
    plain = "#include <Python.h>\nPyObject* PyInit_plain(void) { return PyErr_NoMemory(); }"
    extensions = "CppExtension('demo._C', ['a.cpp']), Extension('demo.plain', ['plain.c'], py_limited_api=True)"
    root = setup_project(
        {"a.cpp": value_source("1"), "plain.c": plain}, f"ext_modules=[{extensions}]"
    )
    wheel = built_wheel(root)[0]
    assert python_tag(wheel) == (EXACT if IS_FREE_THREADED else "cp310-abi3")
    assert "demo/_C.so" in names_in(wheel)


def test_a_missed_prediction_still_gives_a_true_wheel():
    source = "#if 1\n#include <c10/util/Flags.h>\n#endif\n"
    wheel, output = built_wheel(
        setup_project({"a.cpp": source}, f"{ONE}, install_requires=['torchvision']")
    )
    assert (python_tag(wheel), requirements_of(wheel)) == (
        EXACT,
        ["torchvision", f"torch=={SERIES}.*"],
    )
    assert "which the installer was not told" in output


def test_static_fields_are_not_rewritten():
    root = setup_project({"a.cpp": value_source("1")}, ONE)
    write(
        root / "pyproject.toml",
        '[project]\nname = "demo"\nversion = "1.0"\ndependencies = ["torch"]',
    )
    assert f'dependencies = ["{LEAN_NEEDS[0]}"]' in run_setup(root, "bdist_wheel", status=1)
    run_setup(root, "build_ext", "--inplace")


def test_a_project_for_torchs_builder_gets_a_true_wheel_whatever_its_static_fields():
    root = setup_project({"a.cpp": value_source("1")}, ONE, module="torch.utils.cpp_extension")
    table = '[project]\nname = "demo"\nversion = "1.0"\ndependencies = ["numpy"]'
    write(root / "pyproject.toml", table)
    output = run(sys.executable, "-m", "torchwick", "run", "setup.py", "bdist_wheel", cwd=root)
    assert requirements_of(next(root.glob("dist/*.whl"))) == ["numpy", *LEAN_NEEDS]
    assert "Add that to the dependencies in pyproject.toml" in output


@pytest.mark.parametrize(
    "table", ["", '[project]\nname = "demo"\ndynamic = ["version", "dependencies"]']
)
def test_an_sdist_leaves_its_requirements_open(table):
    root = setup_project({"a.cpp": LEAN}, ONE)
    write(root / "pyproject.toml", table)
    run_setup(root, "sdist", CXX="/no/compiler")
    shutil.unpack_archive(root / "dist/demo-1.0.tar.gz")
    assert "Dynamic: requires-dist" in Path("demo-1.0/PKG-INFO").read_text()


def test_a_compile_error_is_shown_without_a_traceback():
    output = run_setup(
        setup_project({"a.cpp": "int f() { return nothing_so_named; }"}, ONE),
        "bdist_wheel",
        status=1,
    )
    assert "nothing_so_named" in output
    assert "Traceback" not in output


def test_a_wheel_that_was_not_compiled_is_pointed_out():
    before = """
from pathlib import Path
from setuptools.command.bdist_wheel import bdist_wheel
class Download(bdist_wheel):
    def run(self):
        Path(self.dist_dir, 'demo-1.0-py3-none-any.whl').write_text('theirs')
"""
    arguments = f"{ONE}, cmdclass={{'build_ext': BuildExtension, 'bdist_wheel': Download}}"
    wheel, output = built_wheel(setup_project({"a.cpp": LEAN}, arguments, before))
    assert wheel.read_text() == "theirs"
    assert "without compiling, probably from a download" in output


@needs_nvcc
def test_one_architecture_replaces_the_projects_own_and_dlink_links():
    sources = {
        "k.cu": "__device__ int one(); __global__ void k(int* x) { *x = one(); }",
        "one.cu": "__device__ int one() { return 1; }",
        "k.cpp": value_source("6"),
    }
    flags = [
        "-dc",
        "-gencode",
        "arch=compute_80,code=sm_80",
        "-gencode=arch=compute_90a,code=sm_90a",
    ]
    arguments = f"ext_modules=[CUDAExtension('demo._C', {list(sources)}, dlink=True, extra_compile_args={{'nvcc': {flags}}})]"
    root = setup_project(sources, arguments)
    run(sys.executable, "-m", "torchwick", "build", "--wheel", "--arch", "9.0", cwd=root)
    (wheel,) = root.glob("dist/demo-1.0+sm90cu*-py3-none-*.whl")
    assert torchwick.audit(wheel)["packages"][0]["binaries"][0]["gpu"]["targets"] == ["sm_90a"]
    assert value_of(unpacked(wheel) / "demo/_C.so") == 6


def test_an_earlier_build_under_another_ending_is_not_shipped():
    built_wheel(setup_project({"a.cpp": value_source("1")}, ONE))
    plain = (
        f"{ONE}, cmdclass={{'build_ext': BuildExtension.with_options(no_python_abi_suffix=True)}}"
    )
    wheel = built_wheel(setup_project({"a.cpp": value_source("2")}, plain))[0]
    assert value_of(unpacked(wheel) / "demo/_C.so") == 2


def test_a_subclass_changes_extensions_and_the_compiler_object():
    before = """
class Own(BuildExtension):
    def finalize_options(self):
        super().finalize_options()
        self.extensions[0].sources.append('b.cpp')
    def build_extensions(self):
        del self.extensions[1]
        self.compiler.define_macro('V', '7')
        self.compiler.add_include_dir('inc')
        self.compiler.add_library('z')
        super().build_extensions()
"""
    sources = {
        "a.cpp": '#include <x.h>\nint b(); extern "C" char* zlibVersion();'
        + value_source("V + X + b() + !zlibVersion()"),
        "b.cpp": "int b() { return 100; }",
        "inc/x.h": "#define X 10",
        "full.cpp": C_MODULE,
        "plain.cpp": value_source("W"),
    }
    extensions = "CppExtension('demo/_C', ['a.cpp']), CppExtension('full', ['full.cpp']), Extension('plain', ['plain.cpp'], extra_compile_args={'cxx': ['-DW=1']})"
    arguments = f"ext_modules=[{extensions}], cmdclass={{'build_ext': Own}}, install_requires=['torch[opt-einsum]']"
    wheel = built_wheel(setup_project(sources, arguments, before))[0]
    assert value_of(unpacked(wheel) / "demo/_C.so") == 117
    assert requirements_of(wheel) == ["torch[opt-einsum]>=2.10"]


def test_a_wheel_that_pypi_would_refuse_is_not_written():
    root = setup_project({"a.cpp": value_source("1")}, f"{ONE}, version='1.0+abc'")
    assert "has a local part" in run(
        sys.executable, "-m", "torchwick", "build", "--wheel", "--pypi", cwd=root, status=1
    )
    assert not list(root.glob("dist/*"))


def test_an_extension_without_torch_gets_the_standard_of_torchs_builder():
    builder = Path(torch.__path__[0], "utils/cpp_extension.py").read_text()
    year = re.search(r"cpp_flag_prefix \+ 'c\+\+(\d\d)'", builder)[1]
    source = f"static_assert(__cplusplus / 100 == 20{year} && __STRICT_ANSI__);"
    root = setup_project({"a.cpp": source}, "ext_modules=[Extension('plain', ['a.cpp'])]")
    run_setup(root, "build_ext", "--inplace")
    assert list(root.glob("plain*.so"))
