"""Scripts that change torch's builder, and flags from older projects."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch

import torchwick
from helpers import logged, needs_lean, needs_nvcc, run_python, value_of, value_source, write
from projects import built_wheel, project, python_tag, setup_project, unpacked, wheel_of

pytestmark = needs_lean

KERNEL = "__global__ void k() {}\n"
STANDARD = value_source("__cplusplus / 100")
STARTS = {
    "installed first": "import torchwick; torchwick.install(); import torch.utils.cpp_extension as ext\n{}",
    "installed last": "import torch.utils.cpp_extension as ext, torchwick\n{}\ntorchwick.install()",
    "imported instead": "import torchwick, torchwick.cpp_extension as ext\n{}",
}


def targets_of(binary):
    return torchwick.audit(binary)["packages"][0]["binaries"][0]["gpu"]["targets"]


@needs_nvcc
@pytest.mark.parametrize("start", STARTS)
def test_changed_nvcc_flags_and_architectures_are_honoured(start):
    changes = """
ext.COMMON_NVCC_FLAGS.remove("-D__CUDA_NO_HALF_OPERATORS__")
ext.COMMON_NVCC_FLAGS += ["-DADDED=5"]
ext._get_cuda_arch_flags = lambda cflags=None: ["-gencode=arch=compute_86,code=sm_86"]
ext._check_cuda_version = lambda *_: None
"""
    guard = "#if defined(__CUDA_NO_HALF_OPERATORS__) || !defined(__CUDA_NO_HALF2_OPERATORS__)\n#error\n#endif\n"
    write("k.cu", guard + KERNEL + value_source("ADDED"))
    code = '\nprint(ext.load("k", ["k.cu"], is_python_module=False, headers="lean"))'
    binary = run_python(STARTS[start].format(changes) + code)
    assert (value_of(binary), targets_of(binary)) == (5, ["sm_86"])


@pytest.mark.parametrize("start", STARTS)
def test_any_other_change_has_torch_build(start):
    change = "ext._prepare_ldflags = lambda *_, **__: ['-Wl,--defsym=other_name=value']"
    write("a.cpp", value_source("3"))
    code = """
import ctypes, logging, sys
logging.basicConfig(stream=sys.stdout, format="%(message)s")
logging.getLogger("torch").propagate = True
print(ctypes.CDLL(ext.load("a", ["a.cpp"], is_python_module=False, build_directory=".")).other_name())"""
    path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    printed = run_python(STARTS[start].format(change) + code, PATH=path)
    assert "the project replaces _prepare_ldflags, so torch builds a" in printed
    assert printed.endswith("3")


def test_an_untouched_builder_is_not_taken_for_a_changed_one():
    code = """
        import torch.utils.cpp_extension as ext, torchwick, torchwick.cpp_extension as own
        from torchwick._jit.builder_changes import builder_changes
        torchwick.install()
        ext.include_paths("cpu"), ext.BuildExtension, own.CUDA_HOME, own.COMMON_NVCC_FLAGS, ext.get_default_build_root()
        print(builder_changes().changed)
    """
    assert run_python(code) == "{}"


@needs_nvcc
def test_a_setup_py_may_change_nvccs_flags_and_stay_lean():
    before = "import torch.utils.cpp_extension as ext\next.COMMON_NVCC_FLAGS.append('-DADDED=4')"
    sources = {"k.cu": KERNEL + value_source("ADDED")}
    wheel, _ = built_wheel(
        setup_project(sources, "ext_modules=[CUDAExtension('demo._C', ['k.cu'])]", before)
    )
    assert (python_tag(wheel), value_of(unpacked(wheel) / "demo/_C.so")) == ("py3-none", 4)


@pytest.mark.parametrize("flag", ["-std=c++14", "-std=gnu++11"])
def test_an_old_standard_is_raised_only_for_source_that_uses_torch(flag):
    with logged() as messages:
        plain = torchwick.build(
            "plain", [write("a.cpp", STANDARD)], [flag], is_python_module=False, headers="lean"
        )
        source = write("b.cpp", "#include <ATen/ATen.h>\n" + STANDARD)
        raised = torchwick.build("raised", [source], [flag], is_python_module=False, headers="lean")
    assert (value_of(plain), value_of(raised)) == (2000 + int(flag[-2:]), 2017)
    assert [m for m in messages if "in place of" in m] == [
        f"raised is compiled as C++17 in place of -std=c++{flag[-2:]}, which torch's interface no longer allows"
    ]


def test_a_full_build_gets_the_standard_that_its_headers_need():
    source = write("a.cpp", "#include <c10/util/intrusive_ptr.h>\n" + STANDARD)
    binary = torchwick.build(
        "full", [source], ["-std=c++17"], is_python_module=False, headers="full"
    )
    assert value_of(binary) == (2020 if torch.__version__ >= "2.14" else 2017)


@needs_nvcc
@pytest.mark.parametrize(
    ("flags", "targets"),
    [
        ("-gencode arch=compute_35,code=sm_35 -gencode=arch=compute_86,code=sm_86", ["sm_86"]),
        ("-arch sm_35 --std c++14", ["compute_80", "sm_80"]),
    ],
)
def test_a_gpu_that_is_too_old_for_nvcc_is_left_out(flags, targets):
    source = write("k.cu", "#include <ATen/ATen.h>\n" + KERNEL)
    with logged() as messages:
        binary = torchwick.build(
            "k", [source], extra_cuda_cflags=[flags], is_python_module=False, headers="lean"
        )
    assert sorted(targets_of(binary)) == targets
    assert any("can no longer build for sm_35, so k is built for" in m for m in messages)


@needs_nvcc
@pytest.mark.parametrize(
    ("listed", "targets"),
    [("3.5;Kepler 8.6", ["sm_86"]), ("3.7+PTX;7.5", ["compute_75", "sm_75"])],
)
def test_so_is_one_in_the_variable(monkeypatch, listed, targets):
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", listed)
    with logged() as messages:
        binary = torchwick.build("k", [write("k.cu", KERNEL)])
    assert set(targets) <= set(targets_of(binary))
    assert any("can no longer build for sm_3" in m for m in messages)


@needs_nvcc
def test_cudnn_home_gives_its_libraries(monkeypatch):
    write("dnn/include/mine.h", 'extern "C" int mine();')
    Path("dnn/lib64").mkdir()
    write("mine.c", "int mine() { return 9; }")
    subprocess.run(["gcc", "-shared", "-fPIC", "mine.c", "-o", "dnn/lib64/libmine.so"], check=True)
    monkeypatch.setenv("CUDNN_HOME", str(Path("dnn").absolute()))
    flags = ["-lmine", f"-Wl,-rpath,{Path('dnn/lib64').absolute()}"]
    source = write("a.cpp", "#include <mine.h>" + value_source("mine()"))
    binary = torchwick.build(
        "dnn", [source], extra_ldflags=flags, with_cuda=True, is_python_module=False, headers="lean"
    )
    assert value_of(binary) == 9


def test_the_old_way_to_ask_for_cudas_folders():
    from torchwick.cpp_extension import include_paths, library_paths

    for paths in (include_paths, library_paths):
        assert paths(cuda=True) == paths(True) == paths("cuda")
        assert paths(cuda=False) == paths(False) == paths()


def test_the_backend_turns_asserts_off_as_a_setup_py_does():
    wheel = wheel_of(project({"a.cpp": value_source("NDEBUG")}))
    assert value_of(unpacked(wheel) / "demo/_C.so") == 1
