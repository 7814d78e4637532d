"""CMake, Make and setuptools' own command get lean builds, through the compiler wrapper."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import torch

import torchwick
from helpers import GXX, NVCC, needs, needs_lean, needs_nvcc, value_of, value_source, write
from projects import (
    LEAN,
    LEAN_NEEDS,
    SERIES,
    python_tag,
    requirements_of,
    run,
    run_with,
    setup_project,
    unpacked,
)

pytestmark = needs_lean

ATEN = "#include <ATen/ATen.h>\n"
INCLUDE = Path(torch.__file__).with_name("include")
TORCH_FLAGS = [f"-I{INCLUDE}", f"-I{INCLUDE}/torch/csrc/api/include"]
TORCHWICK = (sys.executable, "-m", "torchwick")
WRAP = (*TORCHWICK, "wrap")
BUILD_WHEEL = "import scikit_build_core.build as backend; backend.build_wheel('dist')"
# torch's own package would have CMake look for CUDA first, which takes several seconds.
FIND_TORCH = f"""
    add_library(torch SHARED IMPORTED)
    set_target_properties(torch PROPERTIES IMPORTED_LOCATION "{INCLUDE.parent}/lib/libtorch.so"
      INTERFACE_INCLUDE_DIRECTORIES "{INCLUDE};{INCLUDE}/torch/csrc/api/include")
    set(TORCH_LIBRARIES torch "-Wl,--no-as-needed,{INCLUDE.parent}/lib/libc10.so")
"""


def cmake_project(lines, sources, languages="CXX", package=FIND_TORCH):
    for name, text in sources.items():
        write(f"demo/{name}", text)
    write("demo/demo/__init__.py", "")
    write("demo/make_wheel.py", BUILD_WHEEL)
    pyproject = """
        [build-system]
        requires = ["scikit-build-core", "torch"]
        build-backend = "scikit_build_core.build"
        [project]
        name = "demo"
        version = "1.0"
        dependencies = ["torch"]
    """
    write("demo/pyproject.toml", pyproject)
    start = f"cmake_minimum_required(VERSION 3.21)\nproject(demo {languages})\n"
    return write("demo/CMakeLists.txt", start + package + lines).parent


def scikit_wheel(root):
    output = run(*TORCHWICK, "run", "make_wheel.py", cwd=root)
    (wheel,) = root.glob("dist/*.whl")
    return wheel, output


def headers_of(binary):
    return torchwick.build_info(binary).headers


LIBRARIES = """
    find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
    set(CMAKE_POSITION_INDEPENDENT_CODE ON)
    add_library(archive STATIC used.cpp unused.cpp plain.c)
    add_library(objects OBJECT object.cpp)
    Python_add_library(_C MODULE WITH_SOABI module.cpp)
    foreach(target archive objects _C)
      target_link_libraries(${target} PRIVATE ${TORCH_LIBRARIES})
    endforeach()
    target_compile_definitions(objects PRIVATE "TEXT=\\"a b\\"")
    target_link_libraries(_C PRIVATE archive objects)
    set_target_properties(_C PROPERTIES INSTALL_RPATH "$ORIGIN")
    install(TARGETS _C DESTINATION demo/deep)
"""
LIBRARY_SOURCES = {
    "plain.c": "int three(void) { return 3; }",
    "used.cpp": ATEN
    + 'extern "C" int three();\nat::Tensor thrice(at::Tensor x) { return x * three(); }',
    "unused.cpp": "#include <cstdlib>\nstatic int never = (std::abort(), 0);",
    "object.cpp": "const char* text() { return TEXT; }",
    "module.cpp": """
        #include <torch/extension.h>
        at::Tensor thrice(at::Tensor);
        const char* text();
        #if defined(TORCH_EXTENSION_NAME) || defined(TEXT)
        #error its flags are not the project's
        #endif
        PYBIND11_MODULE(_C, m) { m.def("thrice", thrice); m.def("text", text); }
    """,
}


def test_scikit_build_core_gives_a_true_wheel_and_then_uses_the_cache():
    root = cmake_project(LIBRARIES, LIBRARY_SOURCES, "C CXX")
    wheel, output = scikit_wheel(root)
    assert "is built, with lean headers" in output
    assert (python_tag(wheel), requirements_of(wheel)) == ("py3-none", LEAN_NEEDS)
    code = "sys.modules['torchwick'] = None\nimport torch; from demo.deep import _C; print(_C.thrice(torch.ones(1)).item(), _C.text())"
    assert run_with(wheel, code) == "3.0 a b"
    assert "torchwick: compiling" not in scikit_wheel(root)[1]


@pytest.mark.slow
@needs_nvcc
@pytest.mark.parametrize("separable", ["OFF", "ON"])
def test_torchs_own_package_with_cuda(monkeypatch, separable):
    monkeypatch.setenv("CUDACXX", NVCC)
    lines = f"""
        add_library(_C MODULE module.cpp k.cu)
        target_compile_definitions(_C PRIVATE TORCH_EXTENSION_NAME=_C)
        target_link_libraries(_C PRIVATE ${{TORCH_LIBRARIES}})
        set_target_properties(_C PROPERTIES PREFIX "" CUDA_SEPARABLE_COMPILATION {separable})
        install(TARGETS _C DESTINATION demo)
    """
    kernel = ATEN + "#include <cuda_fp16.h>\n__global__ void k(half* a) { *a += a[1]; }"
    sources = {"module.cpp": LEAN, "k.cu": kernel}
    wheel, _ = scikit_wheel(
        cmake_project(lines, sources, "CXX CUDA", "find_package(Torch REQUIRED)")
    )
    assert (python_tag(wheel), requirements_of(wheel)) == ("py3-none", LEAN_NEEDS)
    assert "sm_80" in torchwick.audit(wheel)["packages"][0]["binaries"][0]["gpu"]["targets"]
    assert (
        run_with(wheel, "import torch, demo._C as m; print(m.twice(torch.ones(1)).item())") == "2.0"
    )


@needs("make")
def test_a_setup_py_that_calls_cmake_falls_back_and_says_so_in_its_wheel():
    text = "#include <c10/core/QScheme.h>\n" + value_source("c10::COMPILE_TIME_NUM_QSCHEMES")
    lines = "add_library(ops SHARED a.cpp)\ntarget_link_libraries(ops ${TORCH_LIBRARIES})"
    root = cmake_project(lines, {"a.cpp": text})
    (root / "pyproject.toml").unlink()
    setup = """
        import subprocess
        from setuptools import Extension, setup
        from setuptools.command.build_ext import build_ext
        class Build(build_ext):
            def build_extension(self, extension):
                out = f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY=../{self.build_lib}/demo"
                subprocess.check_call(["cmake", "-GUnix Makefiles", "-B", "out", out])
                subprocess.check_call(["cmake", "--build", "out"])
        setup(name="demo", packages=["demo"], ext_modules=[Extension("ops", [])], cmdclass={"build_ext": Build})
    """
    write(root / "setup.py", setup)
    assert "QScheme.h, which has no lean form" in run(*TORCHWICK, "check", root, status=1)
    assert "with torch's headers" in run(*TORCHWICK, "run", "setup.py", "bdist_wheel", cwd=root)
    (wheel,) = root.glob("dist/*.whl")
    assert requirements_of(wheel) == [f"torch=={SERIES}.*"]
    assert value_of(unpacked(wheel) / "demo/libops.so") == 5


def test_the_cmake_package_builds_again_only_after_a_change():
    lines = "find_package(Torchwick REQUIRED)\ntorchwick_add_extension(ops a.cpp HEADERS lean)"
    source = ATEN + '#include "n.h"' + value_source("at::ones({N}).numel()")
    root = cmake_project(lines, {"a.cpp": source, "n.h": "#define N 2"}, package="")
    folder = run(*TORCHWICK, "cmake-dir").strip()
    settings = [f"-DTorchwick_DIR={folder}", f"-DPython_EXECUTABLE={sys.executable}"]
    run("cmake", "-GNinja", "-S", root, "-B", "a build", *settings)
    run("cmake", "--build", "a build")
    assert "no work to do" in run("cmake", "--build", "a build")
    write(root / "n.h", "#define N 4")
    run("cmake", "--build", "a build")
    assert (value_of(Path("a build/ops.so")), headers_of("a build/ops.so")) == (4, "lean")


@needs("make")
@needs_nvcc
def test_a_makefile_whose_one_nvcc_command_compiles_and_links():
    write("demo/k.cu", ATEN + "__global__ void k() {}\nint host();" + value_source("host()"))
    write(
        "demo/host.cpp",
        ATEN + "#ifndef __CUDACC__\nint host() { return at::ones({N}).numel(); }\n#endif",
    )
    flags = f"-shared -Xcompiler -fPIC,-DN=6 -arch=sm_86 {' '.join(TORCH_FLAGS)} -ltorch -lc10 -lcudart_static"
    root = write(
        "demo/Makefile", f"NVCC := nvcc\nops.so: k.cu host.cpp\n\t$(NVCC) $^ {flags} -o $@"
    ).parent
    assert "ops.so: no obstacle in 2 files" in run(
        *TORCHWICK, "check", root, "--depth", "scan", NVCC=NVCC
    )
    run("make", f"NVCC={' '.join(WRAP)} {NVCC}", cwd=root)
    assert (value_of(root / "ops.so"), headers_of(root / "ops.so")) == (6, "lean")
    assert (
        "sm_86" in torchwick.audit(root / "ops.so")["packages"][0]["binaries"][0]["gpu"]["targets"]
    )


def test_what_does_not_use_torch_is_compiled_as_it_is():
    run(*WRAP, GXX, "-c", "-fPIC", write("a.cpp", value_source(3)))
    run(GXX, "-shared", "a.o", "-o", "a.so")
    assert value_of(Path("a.so").absolute()) == 3
    assert "absent.cpp" in run(*WRAP, GXX, "-c", "absent.cpp", *TORCH_FLAGS, status=1)


def test_only_torchwick_links_a_placeholder():
    run(*WRAP, GXX, "-c", "-fPIC", *TORCH_FLAGS, "-DN=7", write("a.cpp", value_source("N")))
    assert "only_torchwick_can_link" in run(GXX, "-shared", "a.o", status=1)
    run("ar", "rcs", "liba.a", "a.o")
    flags = [f"-L{Path.cwd()}", "-Wl,--whole-archive", "-la", "-Wl,--no-whole-archive"]
    assert value_of(torchwick.build("b", write("b.cpp", ""), extra_ldflags=flags)) == 7
    with zipfile.ZipFile("a-1-py3-none-any.whl", "w") as wheel:
        wheel.write("liba.a")
    assert "compiles only when it is linked" in run(*TORCHWICK, "finish", wheel.filename, status=1)


def test_a_program_gets_torchs_headers():
    text = "#include <c10/core/DeviceType.h>\nint main() { return c10::DeviceTypeName(c10::kCPU).size(); }"
    run(*WRAP, GXX, "-std=c++20", *TORCH_FLAGS, write("main.cpp", text), "-o", "program")
    assert subprocess.run(["./program"]).returncode == 3


@pytest.mark.slow
def test_a_setup_py_without_torchs_command_builds_lean():
    arguments = "ext_modules=[CppExtension('demo._C', ['a.cpp'], define_macros=[('TORCH_EXTENSION_NAME', '_C')])], cmdclass={}"
    root = setup_project({"a.cpp": LEAN}, arguments, module="torch.utils.cpp_extension")
    run(*TORCHWICK, "run", "setup.py", "bdist_wheel", cwd=root)
    (wheel,) = root.glob("dist/*.whl")
    assert (python_tag(wheel), requirements_of(wheel)) == ("py3-none", LEAN_NEEDS)


def test_a_setup_py_that_writes_its_own_ninja_file_gets_its_flags_and_a_lean_wheel():
    before = """
import torch.utils.cpp_extension as ext
original = ext._write_ninja_file
def own(path, **settings):
    original(path, **settings | {"post_cflags": [*settings["post_cflags"], "-DOWN=8"]})
ext._write_ninja_file = own
"""
    sources = {"a.cpp": ATEN + value_source("at::ones({OWN}).numel()")}
    arguments = "ext_modules=[CppExtension('demo._C', ['a.cpp'])]"
    root = setup_project(sources, arguments, before, "torch.utils.cpp_extension")
    run(*TORCHWICK, "run", "setup.py", "bdist_wheel", cwd=root, TORCHWICK_HEADERS="lean")
    (wheel,) = root.glob("dist/*.whl")
    assert (python_tag(wheel), requirements_of(wheel)) == ("py3-none", LEAN_NEEDS)
    site = unpacked(wheel)
    assert ((site / "demo.libs").is_dir(), value_of(site / "demo/_C.so")) == (True, 8)
