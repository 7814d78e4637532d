"""A wheel's tags, requirements and name follow from its binaries."""

import platform
import subprocess
import sysconfig
from pathlib import Path

import pytest
import torch

import torchwick
from helpers import GXX, needs_lean, needs_nvcc, run_cli, value_of, value_source, write
from projects import (
    C_MODULE,
    EXACT,
    IS_FREE_THREADED,
    LEAN,
    LEAN_NEEDS,
    SERIES,
    STABLE,
    names_in,
    project,
    python_tag,
    requirements_of,
    run_with,
    text_in,
    unpacked,
    wheel_of,
)

pytestmark = needs_lean

SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
KERNEL = """
#include <cassert>
#include <cstdio>
// Newer glibcs' assert names its file by the builtin.
namespace { __global__ void kernel(float* x) { assert(x); printf("%s", __builtin_FILE()); *x = 1; } }
const char* (*volatile where)() __attribute__((weak)) = [] { return __builtin_FILE(); };
static void launch() { kernel<<<1, 1>>>(nullptr); }
static void (*volatile kept)() = launch;
"""
OLD_SYMBOLS = """
#include <cmath>
#include <dlfcn.h>
#include <exception>
#include <memory>
#include <mutex>
#include <sstream>
#include <vector>
volatile double two = 2;
extern "C" int value() {
  static std::once_flag flag;
  int total = 0;
  std::call_once(flag, [&] { total = dlsym(RTLD_DEFAULT, "malloc") != nullptr; });
  std::ostringstream text;
  text << std::pow(two, two + 1) + std::log(std::exp(two));
  std::string word = text.str();
  word.replace(0, 1, word.c_str(), 2);
  const auto shared = std::make_shared<std::vector<int>>(word.size());
  const auto copy = shared;
  std::stringstream both;
  both << word;
  int number = 0;
  both >> number;
  std::exception_ptr kept;
  try { throw shared; } catch (...) { const auto caught = std::current_exception(); kept = caught; }
  total += 1000 * shared.use_count();
  kept = nullptr;
  total += 10000 * shared.use_count();
  return total + number + copy->size() + std::move(both).str().size() + both.str().size();
}
"""


def binary_report(wheel):
    (package,) = torchwick.audit(wheel)["packages"]
    assert not [claim for claim in package["claims"] if claim["level"] != "note"]
    return package["binaries"][0]


def release(root, *words):
    done = run_cli("build", "--wheel", root, *words)
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.strip())


def cuda_label():
    return "cu" + torchwick._core.describe_cuda_kit(
        torchwick._environment.python_environment()
    ).split()[1].replace(".", "")


def test_lean():
    wheel = wheel_of(
        project(
            {"a.cpp": LEAN + 'TORCH_LIBRARY(demo, m) { m.def("one", [] { return int64_t{1}; }); }'}
        )
    )
    assert (python_tag(wheel), requirements_of(wheel)) == ("py3-none", LEAN_NEEDS)
    code = """
import importlib.util, torch
torch.ops.load_library(importlib.util.find_spec("demo._C").origin)
print(torch.ops.demo.one())
import demo._C
print(demo._C.twice(torch.ones(1)).item())"""
    assert run_with(wheel, code) == "1\n2.0"


def test_stable_without_cpython():
    wheel = wheel_of(project({"a.cpp": STABLE}, 'torch-target = "2.9"\npy-limited-api = "cp39"'))
    assert (python_tag(wheel), requirements_of(wheel)) == ("py3-none", ["torch>=2.9"])
    assert binary_report(wheel)["torch"]["abi"] == "stable"
    assert value_of(unpacked(wheel) / "demo/_C.so") == 6


@pytest.mark.skipif(IS_FREE_THREADED, reason="this Python has no limited API")
def test_the_limited_api_is_enforced():
    wheel = wheel_of(project({"a.cpp": C_MODULE}, 'py-limited-api = "3.10"'))
    assert (python_tag(wheel), requirements_of(wheel)) == ("cp310-abi3", [f"torch=={SERIES}.*"])
    assert "demo/_C.abi3.so" in names_in(wheel)
    source = C_MODULE + "auto size(PyObject* list) { return PyList_GET_SIZE(list); }"
    with pytest.raises(RuntimeError, match="PyList_GET_SIZE"):
        wheel_of(project({"a.cpp": source}, 'py-limited-api = "3.10"'))


def test_anything_else_is_tied_and_checked_at_import():
    wheel = release(project({"a.cpp": C_MODULE}))
    assert wheel.name.startswith(f"demo-1.0+torch{SERIES}cxx11abitrue-{EXACT}-manylinux_2_")
    assert requirements_of(wheel) == [f"torch=={SERIES}.*"]
    assert binary_report(wheel)["rpath"] == []
    code = "import demo._C as m; print(m.device(), m.__file__.rpartition('/')[2], m.__name__)"
    assert run_with(wheel, code) == f"cpu _C{SUFFIX} demo._C"
    write("site/torch.py", '__version__ = "2.9.1"')
    with pytest.raises(
        AssertionError, match=rf"demo._C was built for torch {SERIES}.*this is torch 2\.9\.1"
    ):
        run_with(wheel, code)


@pytest.mark.parametrize("flag", ["-O0", "-O3"])
def test_symbols_are_those_of_manylinux_2_28(flag):
    wheel = wheel_of(project({"a.cpp": OLD_SYMBOLS}, f'cxx-flags = ["{flag}"]'))
    assert int(wheel.name.split("manylinux_2_")[1].split("_")[0]) <= 28
    assert value_of(unpacked(wheel) / "demo/_C.so") == 23_000 + 1 + 100 + 3 + 3


def test_a_full_binary_keeps_to_manylinux_2_28_too():
    source = value_source("bool(std::current_exception())", "#include <exception>")
    wheel = wheel_of(project({"a.cpp": source}, 'headers = "full"'))
    assert int(wheel.name.split("manylinux_2_")[1].split("_")[0]) <= 28
    assert value_of(unpacked(wheel) / f"demo/_C{SUFFIX}") == 0


def test_symbols_that_raise_the_platform_tag_are_named(capfd):
    if tuple(map(int, platform.libc_ver()[1].split("."))) < (2, 34):
        pytest.skip("this glibc has no close_range")
    wheel = wheel_of(
        project({"a.cpp": value_source("close_range(900, 900, 0)", "#include <unistd.h>")})
    )
    assert "-manylinux_2_34_" in wheel.name
    assert "needs manylinux_2_34 for close_range (2.34)" in capfd.readouterr().err


def test_a_library_outside_manylinux_makes_a_plain_linux_tag(capfd):
    root = project(
        {"a.cpp": value_source("other()", "int other();")}, 'link-flags = ["-Llib", "-lother"]'
    )
    source = write(root / "lib/other.txt", "int other() { return 1; }")
    subprocess.run([GXX, "-shared", "-xc++", source, "-o", root / "lib/libother.so"], check=True)
    assert "-py3-none-linux_" in wheel_of(root).name
    assert "links libother.so, which manylinux does not promise" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            value_source("*zlibVersion()", 'extern "C" char* zlibVersion();'),
            "zlibVersion.*Link it with -lz",
        ),
        (
            C_MODULE + value_source("forgotten(1)", "int forgotten(int);"),
            r"defines forgotten\(int\)",
        ),
        (LEAN + "void gone(at::Tensor); void use() { gone({}); }", r"defines gone\(at::Tensor\)"),
    ],
    ids=["library", "full", "lean"],
)
def test_unresolved_symbols_stop_the_build(source, message):
    with pytest.raises(RuntimeError, match=message):
        wheel_of(project({"a.cpp": source}))
    assert wheel_of(
        project({"a.cpp": source}, 'link-flags = ["-Wl,--warn-unresolved-symbols"]')
    ).exists()


def test_symbols_are_sought_in_the_library_that_the_run_path_leads_to():
    for folder, text in (("older", ""), ("newer", "int other() { return 7; }")):
        source = write(f"{folder}/other.cpp", text)
        subprocess.run([GXX, "-shared", source, "-o", f"{folder}/libother.so.1"], check=True)
    flags = f'link-flags = ["-L../older", "-l:libother.so.1", "-Wl,-rpath,{Path.cwd()}/newer"]'
    root = project({"a.cpp": value_source("other()", "int other();")}, flags)
    assert value_of(unpacked(wheel_of(root)) / "demo/_C.so") == 7


def test_a_wheel_that_fails_its_audit_is_not_written():
    root = project({"a.cpp": value_source("1")})
    source = write("stray.cpp", C_MODULE)
    torchwick.build("stray", source, headers="full", output=root / "demo/stray.so")
    with pytest.raises(RuntimeError, match="fails its audit, and is not written:\n.*torch>=2.10"):
        wheel_of(root)
    assert list((root / "dist").iterdir()) == []


@pytest.mark.parametrize(
    "sources",
    [
        {"a.cpp": LEAN + "const char* file = __FILE__;"},
        pytest.param(
            {"a.cpp": value_source("1"), "k.cu": KERNEL, "b/k.cu": KERNEL}, marks=needs_nvcc
        ),
        pytest.param({"a.cpp": C_MODULE, "k.cu": KERNEL}, marks=[needs_nvcc, pytest.mark.slow]),
    ],
    ids=["lean", "lean CUDA", "full CUDA"],
)
def test_two_builds_are_the_same_bytes(monkeypatch, sources):
    wheels = []
    for folder in ("one", "another/folder"):
        monkeypatch.setenv("TORCHWICK_CACHE_DIR", str(Path(folder + "-cache").absolute()))
        wheels.append(
            wheel_of(
                project(sources, 'cuda-flags = ["--threads", "2"]', folder=folder)
            ).read_bytes()
        )
    assert wheels[0] == wheels[1]


@needs_nvcc
def test_architectures_name_a_release_and_choose_its_files(monkeypatch):
    monkeypatch.delenv("TORCH_CUDA_ARCH_LIST")
    sources = {
        "a.cpp": "#ifndef TORCHWICK_SM_90\n#define hopper() 0\n#else\nint hopper();\n#endif\n"
        + value_source("hopper()"),
        "any.cu": KERNEL,
        "hopper.cu": KERNEL + "int hopper() { return 9; }",
    }
    rule = 'files = [{match = "csrc/hopper.cu", architectures = ["9.0a"]}]'
    root = project(sources, rule, 'architectures = ["8.0", "9.0+PTX"]')
    for words, label, targets in [
        (["--arch", "80"], "+sm80" + cuda_label(), ["sm_80"]),
        ([], "+sm80.90" + cuda_label(), ["sm_80", "sm_90", "sm_90a", "compute_90"]),
        (["--pypi"], "", ["sm_80", "sm_90", "sm_90a", "compute_90"]),
    ]:
        wheel = release(root, *words)
        assert wheel.name.startswith(f"demo-1.0{label}-py3-none-manylinux_2_")
        assert int(wheel.name.split("manylinux_2_")[1].split("_")[0]) <= 28
        assert f"\nVersion: 1.0{label}\n" in text_in(wheel, "METADATA")
        report = binary_report(wheel)
        assert (report["gpu"]["targets"], report["outside_libraries"]) == (targets, [])
    assert wheel_of(root).read_bytes() == wheel.read_bytes()
    assert value_of(unpacked(wheel) / "demo/_C.so") == 9
    done = run_cli("build", "--wheel", root, "--arch", "native")
    assert (done.returncode == 0) == torch.cuda.is_available()
    assert "None" not in done.stdout


@needs_nvcc
def test_device_code_is_linked_across_files():
    sources = {
        "a.cu": "__device__ float half_of(float); __global__ void k(float* x) { *x = half_of(*x); }",
        "b.cu": "__device__ float half_of(float x) { return x / 2; }" + value_source("4"),
    }
    wheel = wheel_of(project(sources, "dlink = true"), arch="9.0")
    assert binary_report(wheel)["gpu"]["targets"] == ["sm_90"]
    assert value_of(unpacked(wheel) / "demo/_C.so") == 4
