"""A file's kernels are compiled apart and from shortened text, to the instructions of plain nvcc."""

import re
from pathlib import Path

import pytest

import torchwick
from device_code import machine_code
from helpers import logged, needs_lean, needs_nvcc, script, value_of, value_source, write
from projects import project, wheel_of

pytestmark = [needs_lean, needs_nvcc]

FILE = """
#include <cstdio>
constexpr int kScale = 3;
struct Plus { __device__ float operator()(float x) const { return x + 1; } };
struct Minus { __device__ float operator()(float x) const { return x - 2; } };
__device__ float helper(float x);
float helper(float x) { return x * kScale; }
template <class T> struct Traits { static constexpr int value = 4; };
template <> struct Traits<Plus> { static constexpr int value = 5; };
__device__ float swapped(float x) {
  static __shared__ float all[2];
  all[threadIdx.x] = x;
  __syncthreads();
  return all[1 - threadIdx.x];
}
struct Pair { float a, b; };
__device__ float operator*(Pair p, int) { return p.a * p.b * 6; }

__global__ void first(float* x) { x[0] = helper(x[1]); }
namespace { __global__ void second(float* x) { x[0] = sinf(x[1]) + 7; } }
static __global__ void third(float* x) { x[0] = swapped(Pair{x[1], x[2]} * 1); }
template <class F, int N> __global__ void each(float* x) { x[N] = F()(x[0]) * Traits<F>::value; }
__global__ void aligned(float* x) { extern __shared__ __align__(64) float a[]; x[0] = a[8]; }
__global__ void unaligned(float* x) {
  __shared__ char c[3];
  extern __shared__ float u[];
  c[threadIdx.x] = x[2];
  __syncthreads();
  x[0] = swapped(u[9] + c[1]);
}

void launch(float* x) {
  first<<<1, 10>>>(x); second<<<1, 1>>>(x); third<<<1, 1>>>(x);
  each<Plus, 1><<<1, 1>>>(x); each<Plus, 2><<<1, 1>>>(x); each<Minus, 1><<<1, 1>>>(x);
}
"""
STATE = """
__device__ int total = 11;
__global__ void counts(float* x) { x[0] = total++ + 12; }
"""


def build(text, *flags, **options):
    """Gives each kernel's code, and what was run."""
    with logged() as messages:
        binary = torchwick.build("k", write("k.cu", text), extra_cuda_cflags=flags, **options)
    assert not [m for m in messages if "compiled again" in m]
    return machine_code(binary), messages


def by_plain_nvcc(monkeypatch, text, *flags, **options):
    with monkeypatch.context() as changed:
        changed.setenv("TORCHWICK_PLAIN_NVCC", "1")
        changed.setenv("TORCHWICK_CACHE_DIR", "plain")
        return build(text, *flags, **options)[0]


def runs(messages, program):
    return sum(message.split(" ")[0].endswith(f"/{program}") for message in messages)


def is_whole(messages):
    return any("/whole-" in m for m in messages) or not any(
        " -w" in m and "/cicc " in m for m in messages
    )


@pytest.mark.parametrize(("jobs", "expected"), [("1", 1), ("3", 4)])
def test_idle_cores_share_the_kernels(monkeypatch, jobs, expected):
    monkeypatch.setenv("TORCHWICK_KERNEL_JOBS", jobs)
    code, messages = build(FILE)
    assert runs(messages, "cicc") == expected
    assert len([name for name in code if name.startswith(".text")]) == 8
    assert code == by_plain_nvcc(monkeypatch, FILE)


def test_kernels_that_fold_a_shared_address_are_compiled_in_one_run(monkeypatch):
    monkeypatch.setenv("TORCHWICK_KERNEL_JOBS", "8")
    text = """
        template <int N> __global__ void folds(size_t* x) {
          extern __shared__ float room[];
          *x = __cvta_generic_to_shared(room) + N;
        }
        __global__ void other() {}
        void* kernels[] = {(void*)folds<1>, (void*)folds<2>, (void*)folds<3>};
    """
    assert runs(build(text)[1], "cicc") == 1 + 2


def test_one_job_at_a_time_compiles_a_new_file_once(monkeypatch):
    monkeypatch.setenv("MAX_JOBS", "1")
    assert runs(build(FILE)[1], "cicc") == 1


def test_only_the_kernels_that_an_edit_reaches_are_compiled_again(monkeypatch):
    monkeypatch.setenv("TORCHWICK_KERNEL_JOBS", "1")
    text = FILE + STATE
    build(text)
    edits = [
        ("helper(x[1])", "helper(x[4])", 1),
        ("+ 7", "+\n\n17", 1),
        ("x * kScale", "x / kScale", 1),
        ("kScale = 3", "kScale = 13", 1),
        ("x - 2", "x - 12", 1),
        ("value = 5", "value = 15", 2),
        ("p.b * 6", "p.b * 16", 1),
        ("<<<1, 10>>>", "<<<1, 20>>>", 0),
        ("each<Plus, 2>", "each<Plus, 3>", 1),
    ]
    for old, new, kernels in edits:
        before = text
        code, messages = build(text := text.replace(old, new))
        assert text != before
        assert runs(messages, "ptxas") == kernels, old
        # An operator may be found from any kernel.
        assert is_whole(messages) == ("p.b" in old), old
    assert code == by_plain_nvcc(monkeypatch, text)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("+ 12", "+ 22"),
        ("total = 11", "total = 21"),
        ("x[0] = a[8];", "static int calls; x[0] = a[++calls];"),
        ("helper(x[1])", 'printf("a string comes before the table of sinf")'),
        ("__align__(64)", "__align__(128)"),
        ("x[0] = a[8];", ""),
    ],
)
def test_an_edit_that_reaches_past_its_kernel_has_the_whole_file_compiled(monkeypatch, old, new):
    monkeypatch.setenv("TORCHWICK_KERNEL_JOBS", "1")
    build(FILE + STATE)
    code, messages = build(text := (FILE + STATE).replace(old, new))
    assert is_whole(messages)
    assert code == by_plain_nvcc(monkeypatch, text)


@pytest.mark.parametrize("flags", [["-lineinfo"], ["--use_fast_math", "-maxrregcount=32"]])
def test_flags_and_several_architectures(monkeypatch, flags):
    monkeypatch.setenv("TORCHWICK_KERNEL_JOBS", "4")
    code = build(FILE, *flags, arch="8.0;9.0+PTX")[0]
    assert code == by_plain_nvcc(monkeypatch, FILE, *flags, arch="8.0;9.0+PTX")


def test_real_headers_need_no_second_try(monkeypatch):
    text = (
        Path(__file__).parent / "kernels/naming.cu"
    ).read_text() + "void shared_state(pybind11::module&) {}"
    code = build(text, "--extended-lambda", headers="lean")[0]
    assert code == by_plain_nvcc(monkeypatch, text, "--extended-lambda", headers="lean")


def test_what_a_system_header_does_unasked_is_kept():
    header = """
        extern int count;
        struct Adds { Adds(int n) { count += n; } };
        constexpr int kTen = 10;
        static Adds direct(kTen);
        inline Adds braced{100};
        struct Holder { static inline Adds member = 1000; };
        template <class T> struct Each { static Adds member; };
        template <class T> Adds Each<T>::member = 10000;
        template struct Each<int>;
        __attribute__((constructor)) static void early() { count += 100000; }
        namespace other { inline int pick(int) { return 1; } }
        inline int pick(long) { return 2; }
        using namespace other;
    """
    write("system/h.h", header)
    source = write("k.cu", value_source("count + pick(0)", "#include <h.h>\nint count;"))
    binary = torchwick.build("k", source, extra_cuda_cflags=["-isystem", Path("system").absolute()])
    assert value_of(binary) == 111111


def test_a_mistake_in_a_function_that_nothing_calls_is_reported():
    write("own.h", "\ninline int unused() { return missing; }")
    with pytest.raises(RuntimeError, match=r'own\.h\(2\): error: identifier "missing"'):
        torchwick.build("k", write("k.cu", '#include "own.h"' + FILE), headers="lean")


def test_a_wheel_is_the_same_whatever_the_cores_and_the_cache(monkeypatch):
    lazy = "struct E {}; static constexpr __device__ E lazy{}; __device__ void take(const E&) {}\n"
    text = lazy + FILE.replace("x[0] = helper", "take(lazy); x[0] = helper")
    wheels = []
    for jobs, earlier in (("1", None), ("4", None), ("1", text.replace("x - 2", "x - 3"))):
        monkeypatch.setenv("TORCHWICK_KERNEL_JOBS", jobs)
        monkeypatch.setenv("TORCHWICK_CACHE_DIR", str(Path(f"cache{len(wheels)}").absolute()))
        for source in filter(None, (earlier, text)):
            wheel = wheel_of(project({"k.cu": source}))
        wheels.append(wheel.read_bytes())
    assert wheels[0] == wheels[1] == wheels[2]


def test_the_number_of_jobs_is_checked(monkeypatch):
    monkeypatch.setenv("TORCHWICK_KERNEL_JOBS", "many")
    with pytest.raises(ValueError, match=re.escape('TORCHWICK_KERNEL_JOBS is "many"')):
        build(FILE)


@pytest.mark.parametrize("device_code", ["ahead", "on-demand"])
def test_preprocessed_texts_are_gone_before_the_link(monkeypatch, tmp_path, device_code):
    (tmp_path / "work").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "work"))
    listing = tmp_path / "listing"
    wrapper = script(tmp_path / "wrapper", f'find {tmp_path}/work -type f > {listing}\nexec "$@"')
    flags = ["-wrapper", str(wrapper)]
    torchwick.build("k", write("k.cu", STATE), extra_ldflags=flags, device_code=device_code)
    names = listing.read_text().splitlines()
    assert any(name.endswith(".ptx") for name in names)
    assert not [name for name in names if name.endswith((".ii", ".cudafe1.cpp"))]
