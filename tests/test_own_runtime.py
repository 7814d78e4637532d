"""Wheels that carry the runtime, and binaries that embed it, where there is torch and no torchwick."""

import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

import torchwick
from audits import binary_of, false_claims, finding, package_of
from binaries import library, wheel
from clusters import Apart
from helpers import needs, needs_lean, run_cli, value_source, write
from projects import (
    LEAN,
    LEAN_NEEDS,
    RUNTIME_NEED,
    built_wheel,
    hook,
    lend_torch,
    names_in,
    new_environment,
    project,
    requirements_of,
    run,
    run_setup,
    setup_project,
    unpacked,
    wheel_of,
)
from torchwick._environment import runtime_file
from torchwick._wheels.own_imports import imports_torchwick

pytestmark = needs_lean

MINGW = "x86_64-w64-mingw32-g++-posix"
RUNTIME = "demo.libs/torchwick_runtime.so"
NOTICE = "demo.libs/torchwick_runtime.LICENSE"
VALUE = {"a.cpp": value_source("1")}
ONE = "ext_modules=[CppExtension('demo._C', ['a.cpp'])]"
WITH_PLAIN = LEAN + 'extern "C" long plain() { return torch::ones({3}).sum().item<long>(); }'
OPERATORS = """
#include <torch/library.h>
#include <ATen/ATen.h>
TORCH_LIBRARY(carried, m) { m.def("thrice", [](const at::Tensor& x) { return x * 3; }); }
"""
ALONE = """
import ctypes, importlib.util, os, sys, torch
assert importlib.util.find_spec("torchwick") is None
x = torch.ones(1)
def runtimes():
    return {line.split(None, 5)[5].strip() for line in open("/proc/self/maps") if "wick_runtime" in line}
"""


def namespace_project(folder, name, modules):
    """`modules` has each extension's source. The package `space` is shared with other projects."""
    text = f"""
        [build-system]
        requires = ["torchwick"]
        build-backend = "torchwick.backend"
        [project]
        name = "{name}"
        version = "1.0"
        dependencies = ["torch>=2.10"]
        [tool.torchwick]
        packages = []
    """
    for module, source in modules.items():
        write(folder / name / f"{module}.cpp", source)
        text += f"""
        [[tool.torchwick.extension]]
        name = "{module}"
        sources = ["{module}.cpp"]
        cxx-flags = ["-O0"]
        """
    return write(folder / name / "pyproject.toml", text).parent


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    first = {"top": LEAN, "space.first._C": WITH_PLAIN, "space.first.operators": OPERATORS}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORCHWICK_CACHE_DIR", str(folder / "cache"))
        return [
            wheel_of(namespace_project(folder, "First.One", first)),
            wheel_of(namespace_project(folder, "second", {"space.second": LEAN})),
        ]


@pytest.fixture
def python():
    lend_torch(python := new_environment("env"))
    return python


def alone(python, code, **options):
    return run(python, "-I", "-c", ALONE + code, **options).strip()


def test_a_wheel_has_the_runtime_once_with_its_licence(wheels):
    assert requirements_of(wheels[0]) == LEAN_NEEDS == ["torch>=2.10"]
    assert wheels[0].name.startswith("first_one-1.0-py3-none-manylinux_2_")
    archive = zipfile.ZipFile(wheels[0])
    carried = [name for name in archive.namelist() if "torchwick" in name]
    assert carried == [name.replace("demo", "first_one") for name in (NOTICE, RUNTIME)]
    assert archive.read(carried[0]) == (Path(__file__).parent.parent / "LICENSE").read_bytes()
    assert archive.read(carried[1]) == Path(runtime_file()).read_bytes()
    assert sum(archive.getinfo(name).compress_size for name in carried) < 600_000


@pytest.mark.parametrize("tool", [pytest.param("pip", marks=pytest.mark.slow), "uv"])
def test_two_wheels_share_a_process_and_either_can_be_removed(wheels, python, tool):
    def call(verb, *words):
        start = ["pip", "--python", python, verb] if tool == "pip" else ["uv", "pip", verb]
        own = {"UV_PYTHON": python, "UV_CACHE_DIR": Path("uv").absolute(), "PIP_YES": "1"}
        run(sys.executable, "-m", *start, *words, UV_LINK_MODE="symlink", **own)

    call("install", "--no-index", "--no-deps", *wheels)
    code = """
import top, space.first._C as first
torch.ops.load_library(first.__file__.replace("_C", "operators"))
assert len(runtimes()) == 1
import space.second as second
print(*(int(f(x)) for f in (top.twice, first.twice, torch.ops.carried.thrice, second.twice)))"""
    assert alone(python, code) == "2 2 3 2"
    call("uninstall", "first-one")
    left = [path.name for path in Path("env").glob("lib/*/site-packages/*/torchwick_runtime.so")]
    assert len(left) == 1
    assert alone(python, "import space.second as second; print(int(second.twice(x)))") == "2"


def test_it_is_found_however_the_binary_is_reached(wheels, python):
    site = unpacked(wheels[0])
    # A library is opened once, so each way has a copy of its own.
    for name in ("relative", "file", "folders", "gone"):
        shutil.copytree(site, name)
    Path("link.so").symlink_to("file/space/first/_C.so")
    os.mkdir("farm")
    for name in ("space", "first_one.libs"):
        Path("farm", name).symlink_to(Path("folders", name).rename(f"store-{name}x").absolute())
    os.remove("gone/first_one.libs/torchwick_runtime.so")
    code = """
paths = ["relative/space/first/./_C.so", "./link.so", "farm/space/first/_C.so"]
libraries = [ctypes.CDLL(path) for path in paths]
sys.path.append(os.path.abspath("gone"))
os.chdir("/")
print(*(library.plain() for library in libraries))
try:
    import top
except ImportError as error:
    print(error)"""
    results, message = alone(python, code).splitlines()
    assert results == "3 3 3"
    assert message.startswith("top needs torchwick's runtime")
    assert "gone/first_one.libs/torchwick_runtime.so" in message
    assert "reinstall the package that it came with, or install torchwick" in message
    assert "--embed-runtime" in finding(torchwick.why(message), "no-runtime")
    assert torchwick.load_library("gone/top.so").twice.__name__ == "twice"


def test_an_audit_counts_the_runtime_and_does_not_list_it(wheels):
    package = package_of(wheels[1], here=True)
    (binary,) = package["binaries"]
    assert (package["verdict"], package["claims"]) == ("compatible", [])
    runtime = binary["runtime"]
    assert (runtime["source"], runtime["path"]) == ("carried", RUNTIME.replace("demo", "second"))
    assert runtime["system"] == binary_of(runtime_file())["system"]
    level = int(wheels[1].name.split("manylinux_2_")[1].split("_")[0])
    assert int(runtime["system"]["manylinux"].split(".")[1]) <= level <= 28

    site = unpacked(wheels[1])
    for target in (site, site / "space", site / "space/second.so"):
        assert binary_of(target)["runtime"]["source"] == "carried"
    assert binary_of(shutil.copy(site / "space/second.so", "."))["runtime"]["source"] == "torchwick"


def test_a_wheel_that_neither_carries_nor_requires_it_makes_a_false_claim(wheels):
    def repacked(runtime_name, content, *requires):
        members = [("space/second.so", binary), (runtime_name, content)]
        return wheel(wheels[1].name, *members, requires=["torch>=2.10", *requires])

    binary = zipfile.ZipFile(wheels[1]).read("space/second.so")
    name, runtime = RUNTIME.replace("demo", "second"), Path(runtime_file()).read_bytes()
    assert false_claims(repacked(name, runtime)) == []
    assert false_claims(repacked(RUNTIME, runtime)) == ["claim-runtime"]
    assert false_claims(repacked(RUNTIME, runtime, "torchwick")) == []
    assert false_claims(repacked(name, library("other.so").read_bytes())) == ["claim-runtime"]

    stack = library(
        "stack.so", exports=["torchwick_runtime_connect"], flags=["-Wl,-z,execstack"]
    ).read_bytes()
    findings = binary_of(repacked(name, stack), glibc="2.41")["findings"]
    assert f"for its runtime, {name}" in finding(findings, "executable-stack")

    # What it carries may be newer than the torchwick that audits it.
    binary = binary.replace(b"table=2", b"table=9")
    assert false_claims(newer := repacked(name, runtime, "torchwick")) == []
    assert package_of(newer, here=True)["verdict"] == "unverified"


def test_a_project_may_require_torchwick_instead():
    built = wheel_of(project(VALUE, tool="carry-runtime = false"))
    assert requirements_of(built) == [*LEAN_NEEDS, RUNTIME_NEED]
    assert names_in(built) == ["demo/_C.so", "demo/__init__.py"]
    assert RUNTIME in names_in(wheel_of(project(VALUE)))


def test_a_setup_py_may_too_after_a_build_that_carried_it():
    built = built_wheel(setup_project(VALUE, ONE))[0]
    assert (requirements_of(built), names_in(built)[:2]) == (LEAN_NEEDS, [NOTICE, RUNTIME])
    built.unlink()
    option = "cmdclass={'build_ext': BuildExtension.with_options(carry_runtime=False)}"
    built = built_wheel(setup_project(VALUE, f"{ONE}, {option}"))[0]
    assert requirements_of(built) == [*LEAN_NEEDS, RUNTIME_NEED]
    assert names_in(built) == ["demo/_C.so", "demo/__init__.py"]


def test_a_binary_that_a_setup_py_moves_away_from_it_requires_torchwick():
    before = """
class Moving(BuildExtension):
    def get_ext_fullpath(self, name):
        return f'{self.build_lib}/demo/lib/_C.so'
"""
    arguments = f"{ONE}, cmdclass={{'build_ext': Moving}}"
    built, output = built_wheel(setup_project(VALUE, arguments, before))
    assert requirements_of(built) == [*LEAN_NEEDS, RUNTIME_NEED]
    assert names_in(built) == ["demo/__init__.py", "demo/lib/_C.so"]
    assert "the installer was not told" in output


@pytest.mark.parametrize("way", ["pyproject.toml", "setup.py"])
def test_a_package_that_imports_torchwick_requires_it(way):
    root = project(VALUE) if way == "pyproject.toml" else setup_project(VALUE, ONE)
    write(root / "demo/ops.py", "from torchwick import custom_op")
    built, output = (wheel_of(root), "") if way == "pyproject.toml" else built_wheel(root)
    assert requirements_of(built) == [*LEAN_NEEDS, RUNTIME_NEED]
    assert "the installer was not told" not in output


@pytest.mark.parametrize(
    ("source", "is_needed"),
    [
        ("import os, torchwick as t", True),
        ("class A:\n  def f(self):\n    from torchwick.cpp_extension import load", True),
        ("import torchwick_attention; from .torchwick import a; b = 'import torchwick'", False),
        ("try:\n  from . import _C\nexcept ImportError:\n  import torchwick", False),
        ("if TYPE_CHECKING:\n  import torchwick", False),
        ("import torchwick {{ template }}", False),
    ],
)
def test_which_imports_count(source, is_needed):
    assert imports_torchwick([write("a.py", source)]) == is_needed


@pytest.mark.parametrize(
    "way", ["pyproject.toml", pytest.param("setup.py", marks=pytest.mark.slow)]
)
def test_an_editable_install_needs_no_torchwick(python, way):
    if way == "setup.py":
        root = setup_project({"a.cpp": LEAN}, ONE)
        run_setup(root, "build_ext", "--inplace")
        assert not (root / RUNTIME).exists()
        code = "from setuptools.build_meta import build_editable; build_editable('dist')"
        run(sys.executable, "-c", code, cwd=root)
    else:
        root = project({"a.cpp": LEAN}, tool='packages = ["dem*"]')
        hook(root, "build_editable", "dist")
        sdist = root / hook(root, "build_sdist", ".")
        assert ".libs" not in run("tar", "tf", sdist)
    (built,) = root.glob("dist/*.whl")
    assert requirements_of(built) == LEAN_NEEDS
    code = f"import site; site.addsitedir({str(unpacked(built))!r}); from demo._C import twice"
    assert alone(python, f"{code}; print(int(twice(x)))") == "2"


@pytest.mark.slow
@needs(MINGW)
def test_a_wheel_for_windows_carries_a_runtime_that_is_compiled_for_it(monkeypatch):
    monkeypatch.setenv("CXX", MINGW)
    root = project(VALUE)
    promised = hook(root, "prepare_metadata_for_build_wheel", "meta")
    built = root / "dist" / hook(root, "build_wheel", "dist", None, f"meta/{promised}")
    assert requirements_of(built) == LEAN_NEEDS
    runtime = zipfile.ZipFile(built).extract("demo.libs/torchwick_runtime.dll")
    assert binary_of(runtime)["platform"] == "windows_x86_64"


@needs(MINGW)
def test_a_binary_for_windows_cannot_hold_the_runtime(monkeypatch):
    monkeypatch.setenv("CXX", MINGW)
    with pytest.raises(ValueError, match="the compiler builds for win_amd64"):
        torchwick.build("a", write("a.cpp", LEAN), embed_runtime=True)


def test_single_files_with_the_runtime_embedded(python):
    write("a.cpp", LEAN)
    write("operators.cpp", OPERATORS)
    for name, words in {
        "plain": ["a.cpp"],
        "single": ["a.cpp", "--embed-runtime", "--ldflags", "-s -Wl,--gc-sections"],
        "operators": ["operators.cpp", "--embed-runtime"],
    }.items():
        assert run_cli("build", *words, "-o", f"out/{name}.so").returncode == 0
    code = """
sys.path.append("out")
import single
torch.ops.load_library("out/operators.so")
print(int(single.twice(x)), int(torch.ops.carried.thrice(x)))
try:
    import plain
except ImportError as error:
    print(error)"""
    results, message = alone(python, code).splitlines()
    assert results == "2 3"
    assert message.startswith("plain needs torchwick's runtime; install torchwick, or rebuild")
    assert torchwick.load_library("out/single.so").twice.__name__ == "twice"
    assert binary_of("out/single.so")["runtime"]["source"] == "embedded"
    packed = wheel(
        f"a-1-py3-none-linux_{os.uname().machine}.whl", Path("out/single.so"), requires=LEAN_NEEDS
    )
    assert false_claims(packed) == []


def test_the_embedded_bytes_are_the_callers_and_are_in_the_key(monkeypatch, machine):
    def build(**options):
        spec = {"name": "a", "cpp_sources": value_source("1"), "no_implicit_headers": True}
        (result,) = torchwick.build_many([spec | options], Apart(machine))
        return result.cached, [text for text in texts if text in result.path.read_bytes()]

    texts = [bytes(range(256)), b'other "bytes" ??/\0\n']
    monkeypatch.setattr("torchwick._jit.request.runtime_file", lambda: Path("runtime").absolute())
    assert build() == (False, [])
    for text in texts:
        Path("runtime").write_bytes(text)
        assert [build(embed_runtime=True) for _ in "12"] == [(False, [text]), (True, [text])]
