"""Builds for AMD's GPUs, with a real hipcc. None of this runs a kernel."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import torch

import torchwick
from audits import binary_of, false_claims, finding
from helpers import (
    GXX,
    compiled,
    finish,
    logged,
    needs,
    needs_lean,
    run_cli,
    script,
    start_python,
    value_of,
    value_source,
    write,
)
from projects import built_wheel, project, setup_project, unpacked, wheel_of
from toolchains import Recorder, as_gxx, made_up_torch
from torchwick import _core
from torchwick._wheels.extension import Extension

pytestmark = needs_lean
needs_hipcc = needs("hipcc")

EXTENSION = """
#include <ATen/cuda/Atomic.cuh>
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAEvent.h>
#include <c10/cuda/CUDAGuard.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <torch/extension.h>

template <class T>
C10_LAUNCH_BOUNDS_1(256) __global__ void total(
    torch::PackedTensorAccessor32<T, 1, torch::RestrictPtrTraits> x, T* out) {
  CUDA_KERNEL_ASSERT(threadIdx.x < x.size(0));
  gpuAtomicAdd(out, -x[threadIdx.x] * __ldg(out + 1));
}

torch::Tensor sum(torch::Tensor x) {
  const at::cuda::OptionalCUDAGuard guard(device_of(x));
  torch::Tensor out = torch::empty({2}, x.options());
  cudaStream_t stream = at::cuda::getCurrentCUDAStream();
  C10_CUDA_CHECK(cudaMemsetAsync(out.data_ptr(), 0, out.nbytes(), stream));
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "sum", [&] {
    total<<<1, at::cuda::getCurrentDeviceProperties()->warpSize, 0, stream>>>(
        x.packed_accessor32<scalar_t, 1, torch::RestrictPtrTraits>(), out.data_ptr<scalar_t>());
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  at::cuda::CUDAEvent().record();
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("sum", sum);
  m.def("twice", [](torch::Tensor x) { return x * 2; });
}
"""
KERNEL = "__global__ void kernel(int* x) { *x = 1; }\n"


def targets_of(binary):
    return binary_of(binary)["gpu"]["targets"]


@pytest.fixture
def no_installed_torch(monkeypatch):
    monkeypatch.setattr("torchwick._environment.torch_root", lambda: "")
    monkeypatch.delenv("TORCH_CUDA_ARCH_LIST")


@pytest.fixture
def fake_hipcc(monkeypatch):
    write(
        "rocm/include/hip/hip_version.h",
        "#define HIP_VERSION_MAJOR 7\n#define HIP_VERSION_MINOR 1\n",
    )
    write("rocm/include/hip/hip_runtime.h", "")
    write("rocm/include/hip/hip_runtime_api.h", "enum { hipErrorNotReady = 600 };")
    Path("rocm/lib").mkdir()
    subprocess.run(
        [GXX, "-shared", "-xc++", os.devnull, "-o", "rocm/lib/libamdhip64.so"], check=True
    )
    monkeypatch.setenv("ROCM_HOME", str(Path("rocm").absolute()))
    return Recorder("rocm/bin/hipcc", as_gxx("--offload", "-fno-gpu", "-cuid"))


@needs_hipcc
def test_an_ordinary_cuda_extension_is_built_audited_and_loaded(monkeypatch):
    write("src/k.cu", EXTENSION)
    done = run_cli("build", "src/k.cu", "--arch", "gfx90a", "-o", "k.so")
    assert "with lean headers" in done.stdout, done.stderr
    assert os.listdir("src") == ["k.cu"]
    assert "gfx90a" in run_cli("audit", "k.so").stdout
    assert "gfx942 in PYTORCH_ROCM_ARCH" in finding(
        binary_of("k.so", gpu="gfx942")["findings"], "no-kernel-image"
    )

    monkeypatch.setattr(torch.version, "cuda", "13.0")
    with pytest.raises(ImportError, match=r"built for ROCm \d.*a torch for CUDA 13"):
        torchwick.load_library("k.so")
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr(torch.version, "hip", "99.0.1")
    with pytest.raises(ImportError, match="a torch for ROCm 99"):
        torchwick.load_library("k.so")
    monkeypatch.setattr(torch.version, "hip", None)
    assert torchwick.load_library("k.so").twice(torch.ones(1)).item() == 2


@needs_hipcc
def test_hip_source_has_its_own_names_for_torchs_helpers(monkeypatch):
    monkeypatch.setenv("PYTORCH_ROCM_ARCH", "gfx90a gfx908")
    source = """
    #include <ATen/hip/HIPContext.h>
    #include <ATen/hip/impl/HIPGuardImplMasqueradingAsCUDA.h>
    __global__ void kernel() {}
    void launch(at::Tensor x) {
      const at::hip::OptionalHIPGuardMasqueradingAsCUDA guard(device_of(x));
      hipLaunchKernelGGL(kernel, 1, 1, 0, at::hip::getCurrentHIPStreamMasqueradingAsCUDA());
      C10_HIP_KERNEL_LAUNCH_CHECK();
    }"""
    binary = torchwick.build("k", write("k.hip", source), headers="lean")
    assert targets_of(binary) == ["gfx908", "gfx90a"]


@needs_hipcc
@pytest.mark.parametrize("translator", ["torch's", "the headers'"])
def test_headers_and_host_source_are_translated_and_watched(request, translator):
    if translator != "torch's":
        request.getfixturevalue("no_installed_torch")
    root = Path("a b$#'c")
    header = write(
        root / "include/status.h", "#include <cuda_runtime_api.h>\n#define STATUS cudaErrorNotReady"
    )
    write(root / "common/two.def", "cudaErrorMemoryAllocation")
    kernel = KERNEL + 'int two() { return\n#include "../common/two.def"\n; }'
    sources = [
        write(root / "src/k.cu", kernel),
        write(
            root / "src/main.cpp", value_source("STATUS + two()", "#include <status.h>\nint two();")
        ),
    ]
    before = sorted(root.rglob("*"))

    def build():
        with logged() as messages:
            binary = torchwick.build(
                "k", sources, extra_include_paths=[header.parent], arch="gfx90a"
            )
        return value_of(binary), compiled(messages)

    assert build() == (602, ["k.cu", "main.cpp"])
    assert build() == (602, [])
    write(header, "#include <cuda_runtime_api.h>\n#define STATUS cudaSuccess")
    assert build() == (2, ["main.cpp"])
    assert sorted(root.rglob("*")) == before


LANES = "#if 0 || \\\n defined(__CUDACC__)\n#define LANES 32\n#elif {}\n#define LANES 64\n#endif"


@pytest.mark.parametrize("otherwise", ["1", "defined(__HIPCC__)"])
def test_conditionals_change_only_where_torch_changes_them(fake_hipcc, monkeypatch, otherwise):
    monkeypatch.setenv("TORCHWICK_ARCH", "gfx90a")
    header = write("outside/lanes.h", LANES.format(otherwise))
    text, flag = value_source("LANES", '#include "lanes.h"'), "-D__HIPCC__"

    def lanes(folder, *flags, **options):
        options |= {"arch": "gfx90a", "extra_cuda_cflags": [flag, *flags]}
        return value_of(torchwick.build("k", write(f"{folder}/k.cu", text), **options))

    assert lanes("src", extra_include_paths=[header.parent]) == 32
    assert lanes("src", f"-I{header.parent}") == lanes("outside") == 64
    settings = f'include-dirs = ["{header.parent}"]\ncuda-flags = ["{flag}"]'
    root = project({"k.cu": text}, settings)
    for wanted in (64, 32):
        assert (
            value_of(shutil.copy(unpacked(wheel_of(root)) / "demo/_C.so", f"./{wanted}.so"))
            == wanted
        )
        shutil.copy(header, root / "csrc")


def test_a_setup_py_has_the_macros_that_torch_gives(fake_hipcc, monkeypatch):
    made_up_torch(monkeypatch, "__version__ = '2.11.0'\nhip = '7.1.5'", {})
    write("packages/torch/__init__.py", "")
    flags = "{'cxx': ['-DB_CUDA=2'], 'nvcc': ['-DB_CUDA=2']}"
    extensions = f"""[CppExtension('demo.plain', ['a.cpp']), CUDAExtension('demo._C', ['k.cu'],
        define_macros=[('A_CUDA', '1')], extra_compile_args={flags})]"""
    include = "#include <torch/extension.h>"
    sources = {"a.cpp": value_source("USE_ROCM", include), "k.cu": value_source("A_CUDA + B_HIP")}
    root = setup_project(sources, f"ext_modules={extensions}")
    wheel = built_wheel(root, PYTORCH_ROCM_ARCH="gfx90a", PYTHONPATH=os.path.abspath("packages"))[0]
    folder = unpacked(wheel) / "demo"
    assert (value_of(folder / "plain.so"), value_of(folder / "_C.so")) == (1, 3)


def test_a_torch_that_pip_hides_still_decides_the_maker(no_installed_torch, monkeypatch):
    hidden = write("hidden/torch/version.py", "__version__ = '2.11.0'\ncuda = '13.0'").parent
    monkeypatch.setattr("torchwick._wheels.extension._torch_behind_isolation", lambda: str(hidden))
    monkeypatch.setenv("PYTORCH_ROCM_ARCH", "gfx90a")
    extension = Extension("k", os.getcwd(), [str(write("k.cu", KERNEL))])
    assert not _core.is_for_amd(extension.request(), extension._environment)


@needs_hipcc
@pytest.mark.parametrize(("arch", "flag"), [("gfx90a", "--fmad=false"), ("gfx9999", "-O1")])
def test_a_refused_flag_is_not_blamed_on_the_headers(arch, flag):
    with pytest.raises(RuntimeError, match="(?s)(fmad|gfx9999).*headers would not cure this"):
        torchwick.build("k", write("k.cu", KERNEL), arch=arch, extra_cuda_cflags=[flag])


@needs_hipcc
def test_features_reach_a_files_targets_and_a_wheels_name():
    rule = (
        '[[tool.torchwick.extension.files]]\nmatch = "csrc/k.cu"\narchitectures = ["gfx90a:xnack-"]'
    )
    done = run_cli("build", "--wheel", project({"k.cu": KERNEL}, rule), "--arch", "gfx90a")
    assert "+gfx90a.xnackoff.rocm" in done.stdout, done.stderr
    binary = binary_of(done.stdout.strip(), torch="2.10.0+rocm99.0")
    assert binary["gpu"]["targets"] == ["gfx90a:xnack-"]
    assert "is for ROCm 99.0" in finding(binary["findings"], "rocm-major")


@needs_hipcc
def test_an_error_names_the_users_file_and_line():
    header = write("a.cuh", "\n\nint broken = nowhere;")
    with pytest.raises(RuntimeError, match=f"{header}:3") as error:
        torchwick.build("k", write("k.cu", '#include "a.cuh"'), arch="gfx90a")
    assert "/hip/" not in str(error.value)


@needs_hipcc
def test_builds_at_once_and_twice_give_the_same_bytes():
    write("k.cu", f"static {KERNEL}" + value_source("kernel<<<1, 1>>>(nullptr), cudaSuccess"))
    code = """
    import hashlib, torchwick
    for _ in range(2):
        binary = torchwick.build("k", "k.cu", arch="gfx90a", force=True)
        print(hashlib.sha256(binary.read_bytes()).hexdigest())
    """
    processes = [start_python(code, TORCHWICK_CACHE_DIR=f"cache{n}") for n in range(2)]
    assert len({line for process in processes for line in finish(process).split()}) == 1


@needs_hipcc
@pytest.mark.slow
def test_a_wheel_is_named_for_its_targets_and_links_relocatable_code(no_installed_torch):
    sources = {
        "a.cu": "__device__ int other();\n__global__ void kernel(int* x) { *x = other(); }",
        "b.cu": "__device__ int other() { return 1; }",
        "nvidia.cu": "#error this is for another maker",
    }
    rule = '[[tool.torchwick.extension.files]]\nmatch = "csrc/nvidia.cu"\narchitectures = ["9.0"]'
    root = project(
        sources, f'dlink = true\ncuda = "optional"\n{rule}', 'architectures = ["9.0", "gfx90a"]'
    )
    assert targets_of(wheel_of(root, arch="gfx908")) == ["gfx908"]
    done = run_cli("build", "--wheel", root, "--arch", "gfx90a")
    assert "+gfx90a.rocm" in done.stdout and "-py3-none-manylinux" in done.stdout, done.stderr
    assert false_claims(done.stdout.strip()) == []


@needs_hipcc
def test_a_setup_py_needs_no_nvcc_key():
    extension = "CUDAExtension('demo._C', ['k.cu'], extra_compile_args={'cxx': ['-O1']})"
    root = setup_project({"k.cu": KERNEL}, f"ext_modules=[{extension}]")
    assert targets_of(built_wheel(root, TORCHWICK_ARCH="gfx90a")[0]) == ["gfx90a"]


def test_flags_change_only_in_their_names_and_that_is_logged(fake_hipcc):
    folder = write("CUDA/a.h", "").parent
    flags = ["-U__CUDA_NO_HALF_OPERATORS__", f"-I{folder}", "-DKIND=CUDA", "--use_fast_math"]
    with logged() as messages:
        torchwick.build("k", write("k.cu", ""), ["-std=c++17"], flags, arch="gfx942")
    [words] = fake_hipcc.calls("k.cu")
    assert [word for word in words if word.startswith("-std")] == ["-std=c++20"]
    assert words.index("-U__HIP_NO_HALF_OPERATORS__") > words.index("-D__HIP_NO_HALF_OPERATORS__=1")
    assert {"-DKIND=CUDA", "--offload-arch=gfx942", str(folder)} <= set(words)
    assert not {flags[0], flags[3]} & set(words)
    [message] = (each for each in messages if " for HIP, " in each)
    assert message.endswith(
        f"{flags[0]} becomes -U__HIP_NO_HALF_OPERATORS__; {flags[3]} is left out"
    )


def test_where_the_architectures_and_the_kit_come_from(fake_hipcc, no_installed_torch, monkeypatch):
    def targets(name, **options):
        torchwick.build("k", write(name, ""), force=True, **options)
        return [w[15:] for w in fake_hipcc.calls(name)[-1] if w.startswith("--offload-arch=")]

    if not Path("/sys/class/kfd").exists():
        with pytest.raises(ValueError, match="PYTORCH_ROCM_ARCH is not set"):
            targets("k.hip")
        with pytest.raises(ValueError, match="no AMD GPU is visible"):
            targets("k.hip", arch="native")
    monkeypatch.setenv("PYTORCH_ROCM_ARCH", "gfx942;gfx1100")
    assert targets("k.cu") == ["gfx1100", "gfx942"]
    assert targets("k.cu", arch="gfx950") == ["gfx950"]
    assert targets("k.cu", extra_cuda_cflags="--offload-arch=gfx908,gfx90a") == ["gfx908", "gfx90a"]
    monkeypatch.setenv("HIP_HOME", os.environ["ROCM_HOME"] + "/hip")
    monkeypatch.delenv("ROCM_HOME")
    assert targets("other.cu") == ["gfx1100", "gfx942"]
    assert "ROCm 7.1" in run_cli("doctor").stdout
    monkeypatch.setenv("ROCM_HOME", os.getcwd())
    with pytest.raises(RuntimeError, match="ROCM_HOME is .* which has no bin/hipcc"):
        targets("k.cu")


def test_the_kits_hipify_is_used_without_torchs(fake_hipcc, no_installed_torch):
    script("rocm/bin/hipify-perl", 'echo "#error a line of its own"; sed s/cudaOwn/7/ "$2"')
    binary = torchwick.build("k", write("k.cu", value_source("cudaOwn + __LINE__")), arch="gfx90a")
    assert value_of(binary) == 9


def test_a_full_build_has_torchs_own_translation_and_libraries(fake_hipcc, monkeypatch):
    source = write("k.cu", value_source("STREAM", "#include <ATen/cuda/CUDAContext.h>"))
    with pytest.raises(RuntimeError, match="is not for ROCm"):
        torchwick.build("k", source, arch="gfx90a", headers="full")

    headers = {
        "include/ATen/cuda/CUDAContext.h": "#error",
        "include/ATen/hip/HIPContext.h": "#define STREAM 5",
    }
    root = made_up_torch(monkeypatch, "__version__ = '2.11.0'\nhip = '7.1.5'", headers)
    shutil.copytree(Path(torch.__file__).parent / "utils/hipify", root / "utils/hipify")
    (root / "lib").mkdir()
    for name in ("c10", "c10_hip", "torch", "torch_cpu", "torch_hip", "torch_python"):
        shutil.copy("rocm/lib/libamdhip64.so", root / f"lib/lib{name}.so")
    monkeypatch.setenv("PYTORCH_ROCM_ARCH", "gfx90a")
    with logged() as messages:
        assert value_of(torchwick.build("k", source, headers="full")) == 5
    assert any("-lc10_hip -ltorch_hip" in message for message in messages)

    write(root / "version.py", "__version__ = '2.11.0'\nhip = '6.4.1'")
    with pytest.raises(RuntimeError, match="Set ROCM_HOME to a ROCm 6"):
        torchwick.build("k", write("plain.cu", ""))


def test_other_builds_have_no_lean_form_of_rocms_headers():
    with pytest.raises(RuntimeError, match=r"c10/hip/HIPStream\.h"):
        torchwick.build_inline("k", "#include <c10/hip/HIPStream.h>", headers="lean")
    source = "#if __has_include(<c10/hip/HIPStream.h>)\n#error it is there\n#endif"
    assert torchwick.build_inline("k", source, headers="lean").exists()
