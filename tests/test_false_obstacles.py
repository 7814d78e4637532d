"""Source stays lean wherever its questions would get the same answers from torch's headers."""

import subprocess

import pytest
import torch
from torch.utils.cpp_extension import include_paths, library_paths

import torchwick
from helpers import GXX, build_value, needs_lean, needs_nvcc, value_source, write
from torchwick._check.report import check
from torchwick._check.subjects import files_subject
from torchwick._environment import cuda_folders

pytestmark = needs_lean

ATEN = "#include <ATen/ATen.h>\n"


def obstacles(*files, **flags):
    report = check(
        [files_subject(list(map(str, files)), **flags)], "scan", [], files[0].parent, False
    )
    return [(each["cause"], [*p.values()]) for each in report["obstacles"] for p in each["places"]]


def lean_value(expression, before, **options):
    source = write("k.cpp", value_source(expression, before))
    return build_value(source, headers="lean", **options)[0]


def defined_bits(*steps):
    """Source whose V has a bit for each macro among the steps, which are otherwise headers."""
    text, bits = "", []
    for number, step in enumerate(steps):
        if step.endswith(".h"):
            text += f"#include <{step}>\n"
        else:
            text += f"#ifdef {step}\n#define V{number} 1\n#else\n#define V{number} 0\n#endif\n"
            bits.append(f"V{number}")
    return text, " ".join(bits)


@needs_nvcc
@pytest.mark.skipif(not torch.version.cuda, reason="this torch has no CUDA headers")
@pytest.mark.parametrize(
    "steps",
    [
        "c10/util/Half.h CUDA_VERSION c10/cuda/CUDAStream.h CUDA_VERSION CUBLAS_VERSION C10_CUDA_CHECK",
        "torch/types.h CUBLAS_VERSION __CUDA_FP16_TYPES_EXIST__ THRUST_VERSION TORCH_HIP_VERSION",
        "c10/util/Half.h __CUDA_BF16_TYPES_EXIST__ ATen/cuda/CUDAContextLight.h CUBLAS_VERSION "
        "CUSPARSE_VERSION CUSOLVER_VERSION __CUDA_BF16_TYPES_EXIST__ CUDA_VERSION TORCH_WARN",
    ],
)
def test_the_toolkits_macros_are_defined_where_torchs_headers_define_them(steps):
    text, bits = defined_bits(*steps.split())
    folders = [f"-I{folder}" for folder in include_paths("cuda")]
    words = [GXX, "-std=c++20", "-E", "-P", *folders, write("real.cpp", text + bits)]
    real = subprocess.check_output(words, text=True).splitlines()[-1].replace(" ", "")
    expression = " + ".join(f"({bit} << {n})" for n, bit in enumerate(reversed(bits.split())))
    assert lean_value(expression, text, with_cuda=True) == int(real, 2)


@pytest.mark.parametrize(
    "steps", ["ATen/cuda/CUDAEvent.h CUBLAS_VERSION", "ATen/ATen.h C10_CUDA_BUILD_SHARED_LIBS"]
)
def test_a_macro_that_may_or_may_not_be_there_is_not_guessed(steps):
    ((cause, _),) = obstacles(write("k.cpp", defined_bits(*steps.split())[0]))
    assert f"tests {steps.split()[1]}" in cause


@needs_nvcc
def test_the_toolkits_own_folders_may_be_named():
    folder = cuda_folders()[1]
    source = write("k.cu", ATEN + "#include <thrust/sort.h>\n#include <cub/cub.cuh>")
    assert obstacles(source, include_paths=[folder, f"{folder}/cccl"]) == []


@pytest.mark.parametrize("ending", ["cpp", pytest.param("cu", marks=needs_nvcc)])
def test_torchs_classes_may_be_declared_ahead_of_their_headers(ending):
    ahead = """namespace at { class Tensor; }
        namespace c10 { template <class T> class ArrayRef; enum class ScalarType : signed char; }
        long total(const at::Tensor& x);"""
    only_ahead = write("a.cpp", ahead + "long twice(const at::Tensor& x) { return 2 * total(x); }")
    whole = f"""{ahead}\n{ATEN}long twice(const at::Tensor&);
        long total(const at::Tensor& x) {{ return x.sum().item<long>(); }}"""
    expression = """[] { try { at::ones({2}).size(3); } catch (const c10::IndexError&) {
        return twice(at::ones({4})); } return 0L; }()"""
    source = write(f"k.{ending}", value_source(expression, whole))
    only_whole = write("b.cpp", ATEN + "long twice(const at::Tensor&); auto* address = twice;")
    apart = write(
        "c.cpp", "#include <cmath>\nnamespace my::at { int n; }\nusing namespace my; int m = at::n;"
    )
    assert build_value(only_ahead, only_whole, apart, source, headers="lean")[0] == 8


@needs_nvcc
def test_cudas_own_operators_for_half_and_its_cpp_interface_may_be_used():
    device = write(
        "k.cu", "#include <ATen/cuda/Atomic.cuh>\n#include <ATen/native/cuda/KernelUtils.cuh>"
    )
    before = "#include <c10/cuda/CUDAStream.h>\nauto f(float** p) { return cudaMalloc(p, 4); }"
    flags = [
        f"-U__CUDA_NO_{name}__"
        for name in (
            "HALF_OPERATORS",
            "HALF2_OPERATORS",
            "HALF_CONVERSIONS",
            "BFLOAT16_CONVERSIONS",
        )
    ]
    host = write("h.cpp", value_source("3", before))
    assert build_value(device, host, extra_cuda_cflags=flags, headers="lean")[0] == 3


SAME_ANSWERS = {
    "the compiler's own macro": "#ifdef __STDC_IEC_559_COMPLEX__\n#endif",
    "noexcept": "template <class T> void f(T& a) noexcept(noexcept(std::declval<T&>().swap(a))) {}",
    "a trait's result": "template <class T> struct A : N<alignof(typename Bare<T>::type)> {};",
    "a function as a type": "template <class L> typename L::id Facet<L>::id;",
    "a function as a value": "template <class T> auto has() -> decltype(T::name, bool());",
    "iteration": "template <class T, class = decltype(std::declval<T>().begin())> void f(T);",
    "a constrained operator": "template <class V, std::enable_if_t<Is<V>::value>* = nullptr> V operator+(V a, V b);",
    "an own class's member": "template <class T> struct Def { static T to(T); };\n"
    "template <class T> using To = decltype(Def<T>::to(std::declval<T>()));",
    "forwarding": "#define LAZY(f) template <class... A> auto lazy_##f(A... a) -> decltype(f(a...));\nLAZY(cuInit)",
    "a clause": "template <bool B> struct C { void f() noexcept requires(B) { a.id = b.storage; } };",
    "a result's concept": "template <class T> concept C = requires { { T::MINE } -> std::integral; };",
    "an alias": "c10::IValue v;\ntemplate <template <class> class M> using R = typename M<int>::type;\n"
    "template <class T> using S = typename T::type;",
    "a method's body": "struct C { static C& one() { static C it; return it; } int n() const { return at::ones({2}).dim(); } };",
    "device code": "template <class T> __device__ auto twice(T t) -> decltype(t + t);",
    "a functor for the GPU": "template <class F> struct Call { template <class A>\n"
    "static MY_HOST_DEVICE auto apply(F f, A a) -> decltype(f(a)) { return f(a); } };",
    "another class's gap": "at::Generator g;\ntemplate <class T> struct Is<T, void_t<typename T::iterator>> {};",
    "a static function": "template <class T> requires(N<T>) struct Def { static at::Tensor to(T v) { return v; } };",
    "a macro's static function": "#define DEF(T) template <> struct D<T> { inline static T to(int i) {} };\nDEF(at::Tensor);",
    "a function's registry": "template <class R, R (*f)(at::Tensor)> struct Registry { static Registry& one() { static Registry it; return it; } };",
}


@pytest.mark.parametrize("kind", SAME_ANSWERS)
def test_what_no_lean_type_changes_is_no_obstacle(kind):
    write("own.h", f"at::Tensor first;\n{SAME_ANSWERS[kind]}")
    assert obstacles(write("k.cpp", ATEN + '#include "own.h"')) == []


@pytest.mark.parametrize(
    "text",
    [
        "template <class F, class A> auto apply(F f, A a) -> decltype(f(a));",
        "template <class A> MY_HOST_DEVICE auto apply(A a) -> decltype(abs(a));",
        "#define HAS(f) template <class T> auto has_##f(T t) -> decltype(f(t));\nHAS(toUnderlying)",
        "template <class T> using Bare = T;\ntemplate <class T> auto f() -> decltype(&Bare<T>::quantizer);",
        "template <class T> auto f() -> decltype(std::decay<T>::type::unsafeReleaseTensorImpl(1));",
        "template <class T> __host__ __device__ auto twice(T t) -> decltype(t + t);",
    ],
)
def test_their_neighbours_that_could_differ_still_are(text):
    assert "asks what a type has" in obstacles(write("k.cpp", ATEN + text))[0][0]


@pytest.mark.parametrize(
    "member",
    ["at::Scalar s{};", "struct alignas(8) { at::Scalar s; } in;", "virtual void f(at::Scalar) {}"],
)
def test_a_singleton_that_holds_one_of_torchs_types_after_a_method_still_is(member):
    write("own.h", f"struct C {{ static C& one() {{ static C it; return it; }} {member} }};")
    assert "can share a static" in obstacles(write("k.cpp", ATEN + '#include "own.h"'))[0][0]


def test_a_vendored_header_is_a_library_however_it_is_included():
    text = "template <class T> auto twice(T t) -> decltype(t + t);"
    write("third_party/twice.h", text)
    write("own/twice.h", text)
    source = write("k.cpp", ATEN + "#include <twice.h>")
    assert obstacles(source, include_paths=["third_party"]) == []
    assert len(obstacles(source, include_paths=["own"])) == 1


def test_a_copy_of_pybind11_gives_way_and_its_neighbours_are_read():
    write("include/pybind11/pybind11.h", "#error the copy")
    write("include/mine.h", "inline long mine() { return at::ones({3}).cumsum(0).numel(); }")
    text = ATEN + "#include <pybind11/pybind11.h>\n#include <mine.h>"
    assert lean_value("mine()", text, extra_include_paths=["include"]) == 3


def test_torchs_libraries_are_left_out_of_a_lean_link():
    (folder,) = library_paths()
    flags = [f"-L{folder}", "-Wl,--no-as-needed", "-ltorch", f"{folder}/libc10.so", "-lpython3.99"]
    assert lean_value("at::ones({2}).numel()", ATEN, extra_ldflags=flags) == 2
    needs = "namespace c10 { bool IsUsingGoogleLogging2(); }\n"
    with pytest.raises(RuntimeError, match="lean headers.*IsUsingGoogleLogging2"):
        lean_value("c10::IsUsingGoogleLogging2()", needs, extra_ldflags=flags)
    with pytest.raises(RuntimeError, match="allow unresolved symbols"):
        torchwick.build("k", "k.cpp", extra_ldflags=[*flags, "-Wl,-z,undefs"], headers="lean")


def test_files_that_start_alike_keep_their_own_places_and_names():
    for number in range(50):
        write(f"h{number}.h", f'#include "h{number + 1}.h"')
    start = '/* one\ntwo */\n#include "h0.h"  // three\n\n#include <ATen/TensorIterator.h>\n'
    files = [
        write(f"{name}.cpp", f"{start}{ATEN}\n#if {name}\n#endif")
        for name in ("C10_BUILD_SHARED_LIBS", "AT_PARALLEL_OPENMP")
    ]
    assert [place for _, place in obstacles(*files)] == [
        ["C10_BUILD_SHARED_LIBS.cpp", 5],
        ["AT_PARALLEL_OPENMP.cpp", 5],
        ["AT_PARALLEL_OPENMP.cpp", 8],
        ["C10_BUILD_SHARED_LIBS.cpp", 8],
    ]
