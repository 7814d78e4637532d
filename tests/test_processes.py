"""Modules in other processes and threads, and over many calls."""

import ctypes
import gc
import importlib
import multiprocessing
import os
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import torchwick
from helpers import needs_lean, run_python, write
from torchwick import build_inline, load_inline

pytestmark = needs_lean


def constant(name, value):
    return load_inline(name, f"int f() {{ return {value}; }}", functions="f", headers="lean")


def test_a_module_is_imported_by_name_and_its_functions_pickle_into_a_spawned_worker():
    first, second = constant("shared_name", 1), constant("shared_name", 2)
    hidden = constant("colorsys", 3)
    assert importlib.import_module("shared_name") is second
    assert hasattr(importlib.import_module("colorsys"), "rgb_to_hsv")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(eval, ["__import__('shared_name').f()"]) == 2
        assert [pool.apply(module.f) for module in (first, second, hidden)] == [1, 2, 3]


def test_a_function_that_the_first_release_pickled_still_loads():
    path = torchwick.build_inline("stored", "int f() { return 7; }", functions="f")
    stored = f"cbuiltins\ngetattr\n(ctorchwick._importable\n_reopen\n(Vstored\nV{path}\ntRVf\ntR."
    assert run_python(f"import pickle; print(pickle.loads({stored.encode()!r})())") == "7"


def test_a_function_of_an_installed_binary_pickles_by_its_modules_name():
    write("package/__init__.py", "")
    build_inline("inner", "int f() { return 4; }", functions="f", output="package")
    code = "import pickle, package.inner as m; print(pickle.loads(pickle.dumps(m.f)) is m.f, b'package.inner' in pickle.dumps(m.f))"
    assert run_python(code) == "True True"


COUNTER = """
long count = 0;
std::atomic<int> inside{0};
void bump(torch::Tensor x) { const long before = count; x.add(1); count = before + 1; }
bool meet() { ++inside; for (int i = 0; i < 60000 && inside < 2; ++i) usleep(1000); return inside >= 2; }
long total() { return count; }
"""


def test_a_module_that_has_not_said_it_is_thread_safe_runs_one_call_at_a_time():
    module = load_inline("guarded", COUNTER, functions=["bump", "total"], headers="lean")
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda x: [module.bump(x) for _ in range(5000)], [torch.ones(1) for _ in range(4)]
            )
        )
    assert module.total() == 20000


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_the_gil_stays_off_and_thread_safe_calls_overlap():
    # In this process, a module that another test imported may have turned the GIL on.
    code = f"""
        import sys, threading, torch
        from concurrent.futures import ThreadPoolExecutor
        from torchwick import load_inline
        guarded = load_inline("guarded", {COUNTER!r}, functions=["bump", "total"], headers="lean")
        list(ThreadPoolExecutor(4).map(guarded.bump, [torch.ones(1) for _ in range(20000)]))
        module = load_inline("free", {COUNTER!r}, functions="meet", gil_not_used=True, headers="lean")
        ready = threading.Barrier(2)  # starting a thread can wait for every running call to return
        met = ThreadPoolExecutor(2).map(lambda _: (ready.wait(), module.meet())[1], range(2))
        print(guarded.total(), *met, sys._is_gil_enabled())
    """
    assert run_python(code) == "20000 True True False"


WORK = """
struct Box { std::vector<int> items; };
auto work(torch::Tensor x, std::vector<int> sizes, std::map<std::string, double> table, at::Generator generator, Box box) {
  const auto index = torch::randint(2, {1}, generator, torch::kLong);
  return std::tuple(x.index_put({index}, x.index({torch::indexing::Slice(1)})), sizes, table, box);
}
void fail(torch::Tensor x) { throw std::invalid_argument(c10::str(x.sizes())); }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  py::class_<Box>(m, "Box").def(py::init<std::vector<int>>());
  m.def("work", work).def("fail", fail).def("same", torch::wrap_pybind_function(+[](torch::Tensor x) { return x; }));
}
TORCH_LIBRARY(leaks, m) {
  m.def("f", [](std::optional<at::Tensor> x, std::vector<at::Tensor> xs, std::string s) { return std::tuple(x, xs, int64_t(s.size())); });
}
"""


class MallocInfo(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]


def allocated_bytes():
    """What malloc has handed out, and Python's least block size for each of its own blocks."""
    gc.collect()
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = MallocInfo
    counts = mallinfo2().counts
    mapped, in_use = counts[4], counts[7]
    return mapped + in_use + 16 * sys.getallocatedblocks()


@pytest.mark.skipif(not hasattr(ctypes.CDLL(None), "mallinfo2"), reason="glibc is before 2.33")
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="ASan keeps freed memory")
@pytest.mark.slow
def test_a_million_calls_leak_nothing():
    module = load_inline("leaks", WORK, headers="lean")
    x, generator, box, text = torch.ones(2), torch.Generator(), module.Box([1]), "a" * 40

    def run(rounds):
        for _ in range(rounds):
            module.work(x, [1000], {text: 2.5}, generator, box)
            torch.ops.leaks.f(x, [x], text)
            module.same(x)
            module.Box([1000])
            try:  # noqa: SIM105
                module.fail(x)
            except ValueError:
                pass

    def counts():
        # Without the GIL a class is counted lazily, and its count is not exact.
        kinds = [] if sysconfig.get_config_var("Py_GIL_DISABLED") else [module.Box]
        return [x._use_count(), *map(sys.getrefcount, (x, generator, box, text, *kinds))]

    run(5000)
    before, memory = counts(), allocated_bytes()
    run(200_000)
    assert counts() == before
    assert allocated_bytes() - memory < 1_000_000  # the least leak in one of the five would be 3 MB
