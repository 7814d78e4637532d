"""Kernels that were compiled apart, ahead or on demand, run as nvcc's own do."""

import math
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

import torchwick
from cuda_runtimes import TOOLKIT, pretend_other_torch
from helpers import finish, needs_gpu, needs_lean, run_cli, run_python, start_python

pytestmark = [needs_lean, needs_gpu]

SOURCES = sorted((Path(__file__).parent / "kernels").glob("*.cu"))
RESULTS = {
    "chevrons": 10,
    "on_current_stream": 11,
    "overloads": 12,
    "c_name": 2,
    "lambdas": 15,
    "literals": int(100 * math.sin(1e9)),
    "launch_kernel": 13,
    "cooperative": 8,
    "cluster": 2,
    "library": 5000,
    "set_attribute": 7,
    "get_attributes": 1024,
    "occupancy": 2,
    "handles": 1,
    "kernel_node": 30,
    "changed_nodes": 32,
    "any_node": 33,
    "alone": 47,
    "device_variable": 41,
    "constant": 42,
    "managed": 48,
    "static_in_function": 44,
    "function_pointer": 46,
}
START = """
import torch, torchwick
module = torchwick.load_library({binary!r})
def call(name):
    x = torch.zeros(1, dtype=torch.int32, device="cuda")
    getattr(module, name)(x)
    return x.item()
"""


def build(folder, device_code, flags=(), **options):
    return torchwick.build(
        "naming",
        SOURCES,
        extra_cuda_cflags=["--extended-lambda", *flags],
        build_directory=folder,
        arch="native",
        device_code=device_code,
        **options,
    )


@pytest.fixture(scope="module")
def on_demand(shared_folder):
    return Path(
        shutil.copy(
            build(shared_folder / "on-demand", "on-demand"),
            shared_folder / f"naming{os.getpid()}.so",
        )
    )


def in_process(binary, code):
    return START.format(binary=str(binary)) + code


def usable():
    lacking = {
        "cluster": torch.cuda.get_device_capability() < (9, 0),
        "any_node": TOOLKIT < (13, 0),
    }
    return {name: value for name, value in RESULTS.items() if not lacking.get(name)}


def assert_all_run(binary, **variables):
    code = f"print({{name: call(name) for name in {list(usable())}}})"
    assert run_python(in_process(binary, code), **variables) == str(usable())


@pytest.mark.parametrize("jobs", ["1", "8"])
def test_ahead(tmp_path, monkeypatch, jobs):
    monkeypatch.setenv("TORCHWICK_KERNEL_JOBS", jobs)
    binary = build(tmp_path, "ahead")
    assert_all_run(binary)
    assert_all_run(binary, CUDA_MODULE_LOADING="EAGER")


def test_on_demand_and_then_without_a_compiler(on_demand, tmp_path):
    assert_all_run(on_demand)
    assert_all_run(on_demand, CUDA_HOME=tmp_path, CUDA_MODULE_LOADING="EAGER")


@pytest.mark.parametrize(
    "options",
    [{"headers": "full"}, {"flags": ["-lineinfo", "--default-stream=per-thread"]}],
    ids=["full", "flags"],
)
def test_other_builds_on_demand(tmp_path, options):
    binary = build(tmp_path, "on-demand", **options)
    # With torch's headers, one first use after another would take many minutes.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        codes = [in_process(binary, f"print(call({name!r}))") for name in usable()]
        assert [int(each) for each in threads.map(run_python, codes)] == list(usable().values())
    assert_all_run(binary)


def test_on_demand_with_its_own_runtime(on_demand, tmp_path):
    pretend_other_torch(binary := Path(shutil.copy(on_demand, tmp_path / "naming.so")))
    assert_all_run(binary)


@pytest.mark.parametrize("name", ["constant", "managed", "static_in_function", "function_pointer"])
def test_any_use_of_shared_state_may_come_first(on_demand, name):
    code = f"print(call({name!r}), call('device_variable'), call('alone'))"
    assert run_python(in_process(on_demand, code)) == f"{RESULTS[name]} 41 47"


def test_a_first_use_inside_a_graphs_capture(on_demand):
    code = """
x = torch.zeros(1, dtype=torch.int32, device="cuda")
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    module.on_current_stream(x)
before = x.item()
graph.replay()
print(before, x.item())
"""
    assert run_python(in_process(on_demand, code)) == "0 11"


def test_the_next_call_succeeds_once_there_is_a_compiler(on_demand, tmp_path):
    code = """
import os
try:
    call("chevrons")
except RuntimeError as error:
    print("needs the nvcc" in str(error))
del os.environ["CUDA_HOME"]
print(call("chevrons"))
"""
    assert run_python(in_process(on_demand, code), CUDA_HOME=tmp_path).split() == ["True", "10"]


def test_eight_processes_compile_a_kernel_once(on_demand, cache):
    ranks = [start_python(in_process(on_demand, "print(call('chevrons'))")) for _ in range(8)]
    assert [finish(rank) for rank in ranks] == ["10"] * 8
    assert len(list(cache.glob("v1/entries/*/*/fatbin"))) == 1


@pytest.mark.parametrize("is_from_log", [False, True])
def test_a_warm_cache_needs_no_compiler(on_demand, tmp_path, is_from_log):
    if is_from_log:
        assert_all_run(on_demand, TORCHWICK_KERNEL_LOG="used", TORCHWICK_CACHE_DIR="other")
    result = run_cli("warm", on_demand, *(["--used", "used"] if is_from_log else []))
    assert result.returncode == 0, result.stderr
    assert_all_run(on_demand, CUDA_HOME=tmp_path)
