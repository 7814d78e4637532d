"""An error that no header could cure is reported at once, and nothing else is."""

import pytest

import torchwick
from helpers import logged, needs, needs_lean, needs_nvcc, script, write

pytestmark = needs_lean

MISTAKES = {
    "variable": "int f(int count) { return cuont; }",
    "common variable": "int f() { return batch_size * N + idx; }",
    "function": "auto f() { return torch::epty({1}); }",
    "method": "auto f(torch::Tensor x) { return x.contigous(); }",
    "type": "torch::Tensr f();",
    "standard name": "std::vectr<int> v;",
    "semicolon": "int f() { int a = 1\n return a; }",
    "brace": "int f() { if (true) { return 1; }",
    "header": "#include <ATen/CUDAContext.h>",
    "redefinition": "void f() {}\nvoid f() {}",
    "count": "void scale_rows(int, int);\nvoid go(torch::Tensor x) { scale_rows(x.size(0)); }",
    "keyword": "auto f(torch::Tensor x) { return torch::zeros(1, device=x.device()); }",
    "assert": '#include <cassert>\nvoid f(int n) { assert(n, "why"); }',
    "sizes": "auto f(torch::Tensor x) { return x.sizes().prod(); }",
    "dispatched type": "int f() { return sizeof(scalar_t); }",
    "stream": "int f(int n, cudaStream_t stream);",
    "remainder": "float f(float a) { return a % 2; }",
    "pointers": "float* f(float* a, float* b) { return a + b; }",
    "number": "float f(torch::Tensor x) { float a = x[0]; return a; }",
}
CUDA_MISTAKES = [
    "auto f() { return at::cuda::getCurrentCUDAStream(); }",
    "#include <torch/extension.h>\nauto s = torch::cuda::getCurrentCUDAStream();",
    "void f() { AT_CUDA_CHECK(cudaGetLastError()); }",
    "template <class T> __global__ void both(T*, T*) {}\nvoid f(float* a, int* b) { both<<<1, 1>>>(a, b); }",
    "__global__ void scale_rows(int n) { __shared__ float rows[n]; }",
    "__global__ void k(int* x) { *x = blockIdx.w; }",
    "__global__ void k(float4* x) { (*x)[0] = 1; }",
    "__global__ void k(at::PackedTensorAccessor64<float, 2> a) { a[0] * 2.0f; }",
    'auto f() { return torch::empty({1}, torch::device("cuda")); }',
    "#include <torch/extension.h>\nauto f(at::Tensor x) { return F::relu(x); }",
    "std::tuple<int, int> f() { return std::make_tuple(1, 2, 3); }",
    "int f(std::tuple<int, int> both) { return both.first; }",
    "__device__ int twice(int n) { return 2 * n; }\nint f() { return twice(1); }",
    "bool f(torch::Tensor bias) { return bias != nullptr; }",
    "void f(torch::Tensor x) { x. += 1; }",
    "torch::Tensor f(torch::Tensor x) { return std::make_tuple(x, x); }",
    "void f() { dim3 blocks(1, 2, 3, 4); }",
    "auto f(unsigned n) { return std::min(n, 65535); }",
    "__global__ void k(int n) { CUDA_KERNEL_LOOP(i, n) {} }",
    "auto f() { return torch::Device(torch::kCUDA).dtype(torch::kFloat); }",
    "void sizes_of(long n) { auto sizes = {n, 3}; }",
    'int f();\nextern "C" int f();',
    "__global__ void k(at::PackedTensorAccessor64<float, 1> a) { a.numel(); }",
]
# Each compiles with torch's headers and not with the lean ones.
CURABLE = {
    "member": "auto f(torch::Tensor x) { return x.grad_fn(); }",
    "function": "auto f() { return at::show_config(); }",
    "namespace": "auto f() { return torch::nn::Linear(1, 2); }",
    "type": "void f(c10::SymNode n);",
    "base": "struct A : torch::nn::Module {};",
    "constructor": "struct A { A(c10::Event s); };",
    "using": "using namespace at;\nTensorGeometry s;",
    "by argument": "void f(at::Tensor x) { expand_outplace(x, x); }",
    "found through its argument": "auto f(at::ScalarType t) { return toUnderlying(t); }",
    "macro": "void f() { CAFFE_ENFORCE(1); }",
    "macro that declares": "#define ONE(type, name) type name;\nAT_FORALL_QINT_TYPES(ONE)",
    "python": 'PyObject* f() { return PyLong_FromString("1", nullptr, 0); }',
    "standard": "std::valarray<int> numbers(3);",
    "overload": "auto f(torch::Tensor x) { return x.suggest_memory_format(true); }",
    "a member, through a template": "template <class T> auto g(T x) {\n return x.grad_fn(); }\nauto f(at::Tensor x) { return g(x); }",
    "two tensor classes": "void f(at::Tensor) {}\nvoid f(at::TensorBase) {}",
    "binding": 'PYBIND11_MODULE(x, m) { m.def("f", [](py::weakref o) { return o; }); }',
}


def tries_full_headers(monkeypatch, compiler, *sources, **options):
    """A full compile is stopped at once, which spares the test its minute."""
    wrapper = script("cxx", f'case "$*" in */torch/include*) exit 1;; esac\nexec {compiler} "$@"')
    monkeypatch.setenv("CXX", str(wrapper))
    with (
        logged() as messages,
        pytest.raises(RuntimeError, match="Error building extension 'k'") as failure,
    ):
        torchwick.build_inline("k", *sources, **options)
    return any("needs torch's own headers" in m for m in messages), str(failure.value)


COMPILERS = ["g++", pytest.param("clang++", marks=needs("clang++"))]


@pytest.mark.parametrize("kind", MISTAKES)
def test_a_mistake_is_reported_from_the_lean_build(monkeypatch, kind):
    tried, message = tries_full_headers(monkeypatch, "g++", MISTAKES[kind])
    assert not tried
    assert "main.cpp:" in message.split("\n")[0]


@needs("clang++")
@pytest.mark.parametrize("kind", ["variable", "function", "method", "semicolon"])
def test_clangs_messages_are_understood(monkeypatch, kind):
    assert not tries_full_headers(monkeypatch, "clang++", MISTAKES[kind])[0]


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("kind", CURABLE)
def test_what_torchs_headers_would_cure_gets_them(monkeypatch, compiler, kind):
    assert tries_full_headers(monkeypatch, compiler, CURABLE[kind])[0]


@pytest.mark.parametrize(
    "source", ["", "PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {}\nvoid forward() {}"]
)
def test_bindings_that_do_not_fit_the_source(monkeypatch, source):
    assert not tries_full_headers(monkeypatch, "g++", source, functions="forward")[0]


@needs_nvcc
@pytest.mark.parametrize(
    ("code", "is_mistake"),
    [
        ("__global__ void k(float* x) { x[idx] = 1; }", True),
        ("__global__ void k(float* x) { x[0] = 1 }", True),
        (
            "__global__ void scale_rows(float*, int) {}\nvoid go(at::Tensor x) { scale_rows<<<1, 1>>>(x.data_ptr<float>()); }",
            True,
        ),
        (
            "__global__ void k(int i, int* y) { __shared__ int x[99999]; x[i] = i; *y = x[*y]; }",
            True,
        ),
        ("auto f() { return torch::epty({1}); }", True),
        ("auto f(at::Tensor x) { return x.contigous(); }", True),
        (MISTAKES["number"], True),
        ("thrust::complex<float> z;", False),
        (CURABLE["member"], False),
        *((code, True) for code in CUDA_MISTAKES),
        (
            "#include <c10/cuda/CUDAGuard.h>\nvoid f() { c10::cuda::getCurrentCUDAStream().capture(); }",
            False,
        ),
    ],
)
def test_cuda_source(monkeypatch, code, is_mistake):
    assert tries_full_headers(monkeypatch, "g++", "", code)[0] != is_mistake


@needs_nvcc
@pytest.mark.parametrize("flag", ["-arch=sm_999", "--no-such-option"])
def test_a_flag_that_nvcc_refuses(monkeypatch, flag):
    assert not tries_full_headers(monkeypatch, "g++", "", "int i;", extra_cuda_cflags=[flag])[0]


def test_a_flag_of_nvccs_that_is_given_to_gcc(monkeypatch):
    flags = ["-gencode=arch=compute_80,code=sm_80"]
    assert not tries_full_headers(monkeypatch, "g++", "int i;", extra_cflags=flags)[0]


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*MISTAKES, *(f"+{kind}" for kind in CURABLE)])
def test_torchs_headers_agree(monkeypatch, shared_folder, kind):
    monkeypatch.setenv("TORCHWICK_CACHE_DIR", str(shared_folder))
    options = {"extra_cflags": ["-Wfatal-errors"], "headers": "full", "use_pch": True}
    if kind in MISTAKES:
        with pytest.raises(RuntimeError, match="error"):
            torchwick.build_inline("k", MISTAKES[kind], **options)
    else:
        assert torchwick.build_inline("k", CURABLE[kind[1:]], **options).exists()


@pytest.mark.slow
@needs_nvcc
@pytest.mark.parametrize("code", CUDA_MISTAKES)
def test_torchs_headers_agree_on_cuda(code):
    with pytest.raises(RuntimeError, match=r"cuda\.cu\(\d\): error"):
        torchwick.build_inline("k", "", code, headers="full", extra_cflags=["-E"])


def test_a_c_function_that_the_source_defines_for_cpp_needs_no_full_build():
    declared = 'extern "C" int add();\nint f() { return add(); }'
    with logged() as messages:
        binary = torchwick.build(
            "k", [write("a.cpp", declared), write("b.cpp", "int add() { return 1; }")]
        )
    assert torchwick.build_info(binary).headers == "lean"
    assert any("is unlikely to load" in message for message in messages)


@pytest.mark.parametrize("name", ["a.cpp", pytest.param("a.cu", marks=needs_nvcc)])
def test_a_doubtful_error_is_shown_at_once_and_only_its_file_is_tried_again(
    monkeypatch, capfd, name
):
    """With C++20's words, the source might read otherwise under another standard."""
    monkeypatch.setattr("torchwick._reporter._is_terminal", lambda: True)
    sources = [write(name, "consteval int f() { return missing; }"), write("b.cpp", "")]
    with logged() as messages, pytest.raises(RuntimeError, match="missing"):
        torchwick.build("k", sources)
    assert "so torch's own headers are tried:" in capfd.readouterr().err
    retry = messages[next(i for i, m in enumerate(messages) if "needs torch's own" in m) :]
    assert not [m for m in retry if "b.cpp" in m or "/cicc " in m]
