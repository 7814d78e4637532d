"""Builds on workers that have another cache, no torch, and none of the caller's files."""

import json
import os
import shutil
import subprocess
import zlib
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path

import msgpack
import pytest
import torch

import torchwick
from clusters import CAN_HIDE_FILES, Apart, dask_cluster, kill_all, ray_cluster
from helpers import (
    GXX,
    fake_compiler,
    logged,
    needs,
    needs_lean,
    needs_nvcc,
    run_cli,
    script,
    value_of,
    value_source,
    value_spec,
    values_of,
    wait_until,
    write,
)
from projects import STABLE, project

pytestmark = needs_lean
CLUSTERS = {"ray": ray_cluster, "distributed": dask_cluster}


def build_one(spec, executor, **options):
    with logged() as messages:
        [result] = torchwick.build_many([spec], executor, **options)
    return result, "\n".join(messages)


def remote_value(spec, executor):
    result, log = build_one(spec, executor)
    assert "came from the worker" in log, (result.error, log)
    return value_of(result.path)


@pytest.mark.parametrize("engine", [pytest.param("ray", marks=pytest.mark.slow), "distributed"])
def test_a_cluster_loses_a_worker_and_every_result_arrives_once(machine, engine, monkeypatch):
    pytest.importorskip(engine)
    write("include/base.h", "#define BASE 100")
    specs = [
        value_spec(f"BASE + {i}", '#include "base.h"', extra_include_paths="include")
        for i in range(24)
    ]
    specs[5] = value_spec("1 +", headers="lean")
    module = {
        "name": "far",
        "cpp_sources": "auto f(at::Tensor x) { return x * 3; }",
        "functions": "f",
    }
    files = [write(f"project/{i}.cpp", f"int part{i}() {{ return {i}; }}") for i in (1, 2)]
    files.append(
        write("project/main.cpp", value_source("part1() + part2()", "int part1(), part2();"))
    )

    # The first worker hangs once it has built something, and the second begins only then.
    hangs = machine.folder / "hangs"
    built = f"ls {machine.folder}/first/v1/entries/*/*/*.so > /dev/null 2>&1"
    machine.compilers = {
        "first": fake_compiler(machine.folder / "a/g++", f"{built} && touch {hangs} && sleep 600"),
        "second": fake_compiler(
            machine.folder / "b/g++", f"until [ -e {hangs} ]; do sleep 0.05; done"
        ),
    }

    with ThreadPoolExecutor(1) as caller, CLUSTERS[engine](machine) as (executor, address, first):
        batch = caller.submit(lambda: list(torchwick.build_many([*specs, module], executor)))
        wait_until(lambda: hangs.exists() and machine.has_built("second"))
        assert machine.has_built("first") and not batch.done()
        kill_all(first)
        arrived = batch.result()

        assert torchwick.load_library(arrived.pop().path).f(torch.ones(1)).item() == 3
        assert "main.cpp:2" in str(arrived.pop(5).error)
        assert values_of(arrived) == [100 + i for i in range(24) if i != 5]
        assert all(result.path.is_relative_to(machine.hidden) for result in arrived)

        monkeypatch.setenv("TORCHWICK_EXECUTOR", address)
        done = run_cli("build", *files, "-o", "spread.so", "-v")
        assert done.stdout.count("came from the worker (") == 3, done.stderr
        assert value_of("./spread.so") == 3

    # The cluster is gone.
    assert all(result.cached for result in torchwick.build_many(specs[:5], executor))


@pytest.mark.skipif(not CAN_HIDE_FILES, reason="no mount namespaces")
def test_the_workers_of_these_tests_have_no_torch_and_none_of_our_files(machine):
    code = f"import importlib.util, os; print(importlib.util.find_spec('torch'), os.listdir('{machine.hidden}'))"
    write("ours.h", "")
    assert (
        machine.start("any", ["-c", code], stdout=subprocess.PIPE).communicate()[0] == b"None []\n"
    )


def test_local_headers_go_out_however_they_are_reached(machine, monkeypatch):
    write(
        "real/inner/a.h",
        '#pragma once\n#include "../b.h"\n#include <deep/c.h>\nconstexpr int A = B + C;',
    )
    write("real/b.h", "#define B 1")
    write("on path, odd/deep/c.h", "#include_next <deep/c.h>")
    write("later/deep/c.h", "#define C 20")
    write("later/tested.h", "")
    write("forced.h", "#define FORCED 300")
    write("later/named.h", "#define NAMED 4000")
    absolute = write("elsewhere/absolute.h", "#define ABSOLUTE 50000")
    Path("include").mkdir()
    Path("include/linked").symlink_to("../real/inner")
    Path("include/again").symlink_to(".")
    monkeypatch.setenv("CPATH", str(Path("later").absolute()))
    before = f"""
        #include "linked/a.h"
        #include <again/again/linked/a.h>
        #include HEADER
        #include "{absolute}"
        #if !__has_include(<tested.h>) || __has_include(<untested.h>)
        #error
        #endif
    """
    flags = ["-include", Path("forced.h").absolute(), "-DHEADER='<named.h>'"]
    spec = value_spec(
        "A + FORCED + NAMED + ABSOLUTE",
        before,
        extra_include_paths=["include", "on path, odd"],
        extra_cflags=flags,
    )
    executor = Apart(machine)
    assert remote_value(spec, executor) == 54321
    assert build_one(spec, executor)[0].cached
    write("real/b.h", "#define B 2")
    assert remote_value(spec, executor) == 54322
    write("include/deep/c.h", "#define C 30")
    assert remote_value(spec, executor) == 54332


def test_messages_name_the_callers_paths(machine):
    header = write(
        "include/h.h", "inline const char* here() { return __FILE__; }\nint broken = BROKEN;"
    )
    spec = value_spec(
        "__builtin_strlen(here())", '#include "h.h"', extra_include_paths="include", headers="lean"
    )
    assert f" {header}:2:" in " " + str(build_one(spec, Apart(machine))[0].error).replace("\n", " ")
    assert remote_value(spec | {"extra_cflags": "-DBROKEN=0"}, Apart(machine)) == len(str(header))


def test_the_caller_needs_no_compiler_and_with_the_same_one_shares_its_entry(machine, monkeypatch):
    executor = Apart(machine, CXX=GXX)
    with monkeypatch.context() as patch:
        patch.setenv("CXX", "/missing")
        assert remote_value(value_spec(1), executor) == 1
        assert build_one(value_spec(1), executor)[0].cached
    spec = value_spec("EOF", "#include <cstdio>")
    assert build_one(spec, executor)[0].path == torchwick.build_inline(**spec)
    assert executor.tasks == 2


@needs("clang++")
def test_another_compilers_binary_serves_a_batch_but_its_objects_are_refused(machine):
    executor = Apart(machine, CXX="clang++")
    spec = value_spec("CLANG", "#ifdef __clang__\n#define CLANG 1\n#else\n#define CLANG 0\n#endif")
    assert remote_value(spec, executor) == 1
    assert value_of(torchwick.build_inline(**spec)) == 0
    with pytest.raises(
        RuntimeError, match=r"worker \(process \d+ on .+\) is refused .* clang .* gcc"
    ):
        torchwick.build_inline(**value_spec(2), executor=executor)


def test_a_worker_without_torch_builds_for_the_callers(machine):
    minor = int(torch.__version__.split(".")[1])
    assert (
        remote_value(
            value_spec("TORCH_VERSION_MINOR", "#include <torch/version.h>"), Apart(machine)
        )
        == minor
    )
    result, log = build_one(
        {"name": "stable", "cpp_sources": STABLE, "no_implicit_headers": True}, Apart(machine)
    )
    assert ("came from the worker" in log, result.headers, value_of(result.path)) == (
        True,
        "lean",
        6,
    )


@needs_nvcc
def test_cuda_is_built_for_the_callers_architectures(machine):
    write("include/k.cuh", "__global__ void k() {}")
    spec = value_spec(1, cuda_sources="#include <k.cuh>", extra_include_paths="include")
    result, log = build_one(spec, Apart(machine))
    assert "came from the worker" in log, result.error
    assert "sm_80" in json.dumps(torchwick.audit(result.path))
    assert "sm_90" not in json.dumps(torchwick.audit(result.path))


@pytest.mark.parametrize(
    ("files", "before", "options", "reason"),
    [
        ({}, "#include <c10/util/Flags.h>\n#define N 4", {}, "lacks this torch"),
        ({"flags": "-DN=4"}, "", {"extra_cflags": "@HERE/flags"}, "a flag names"),
        (
            {"i/n.h": "#define N 4"},
            "#define Q(x) #x\n#include Q(n.h)",
            {},
            "a macro names a header",
        ),
        (
            {"i/a.h": '#include "HERE/n.h"', "n.h": "#define N 4"},
            "#include <a.h>",
            {},
            "absolute path",
        ),
        (
            {"i/a.h": "#define N 3 + __has_include(<HERE/n.h>)", "n.h": ""},
            "#include <a.h>\n#if N == 4\n#undef N\n#define N 4\n#endif",
            {},
            "absolute path",
        ),
        # Only a system header includes this one.
        (
            {"i/bits/wordsize.h": "#include_next <bits/wordsize.h>\n#define M 4"},
            "#include <cstdio>\n#ifndef M\n#define M 0\n#endif\n#define N M",
            {},
            "not those that a compiler finds here",
        ),
    ],
)
def test_what_a_worker_cannot_do_alike_is_done_here(machine, files, before, options, reason):
    for name, text in files.items():
        write(name, text.replace("HERE", os.getcwd()))
    options = {key: value.replace("HERE", os.getcwd()) for key, value in options.items()}
    result, log = build_one(
        value_spec("N", before, extra_include_paths="i", **options), Apart(machine)
    )
    assert "probe is built here, as " in log and reason in log
    assert value_of(result.path) == 4


def test_a_local_library_is_linked_here(machine):
    subprocess.run([GXX, "-c", "-fPIC", write("own.cpp", "int own() { return 9; }")], check=True)
    assert (
        remote_value(
            value_spec("own()", "int own();", extra_ldflags=os.path.abspath("own.o")),
            Apart(machine),
        )
        == 9
    )


def test_a_worker_whose_binary_needs_more_than_is_here_is_refused_by_name(machine):
    library = machine.folder / "libm.so.6"
    versions = write(machine.folder / "versions", "GLIBC_2.99 { future; };")
    source = write(machine.folder / "m.cpp", 'extern "C" int future() { return 1; }')
    subprocess.run(
        [
            GXX,
            "-shared",
            source,
            "-o",
            library,
            f"-Wl,-soname,libm.so.6,--version-script={versions}",
        ],
        check=True,
    )
    compiler = script(
        machine.folder / "cxx",
        f'case "$*" in *-shared*) set -- "$@" {library};; esac; exec {GXX} "$@"',
    )
    result, _ = build_one(
        value_spec("future()", 'extern "C" int future();'), Apart(machine, CXX=str(compiler))
    )
    assert (
        f" on {os.uname().nodename}) is refused: its binary needs GLIBC_2.99 in libm.so.6"
        in str(result.error)
    )
    assert not list(machine.hidden.glob("cache/v1/entries/*/*/*.so"))


class Tampering(Apart):
    """Each change is a function from a message's members to those that it is to have instead."""

    def __init__(self, machine, request=dict, reply=dict):
        super().__init__(machine)
        self.changes = request, reply

    def run(self, function, request):
        def change(message, edit):
            members = msgpack.unpackb(zlib.decompress(message))
            return zlib.compress(msgpack.packb(members | edit(members)))

        return change(super().run(function, change(request, self.changes[0])), self.changes[1])


def test_a_reply_from_another_release_is_an_error(machine):
    class Older(Apart):
        def run(self, function, request):
            return zlib.compress(b"outcome=refused\n")

    assert "install the caller's release" in str(build_one(value_spec(1), Older(machine))[0].error)


@pytest.mark.parametrize(
    ("changes", "text"),
    [
        ({"request": lambda _: {"engine": b"0"}}, "is refused for probe: it has another release"),
        ({"request": lambda _: {"platform": b"other"}}, "is refused for probe: it is linux_"),
        ({"request": lambda _: {"processor": b"0"}}, "it has another processor"),
        ({"request": lambda _: {"folders": [b"/../out"]}}, "leads elsewhere"),
        (
            {"reply": lambda old: {"content": old["content"].replace(b".text", b".next")}},
            "is damaged",
        ),
    ],
)
def test_other_machines_and_damaged_replies_are_errors(machine, changes, text):
    result, _ = build_one(value_spec(1, extra_include_paths="."), Tampering(machine, **changes))
    assert text in str(result.error)


def test_a_time_limit_holds_on_a_worker(machine):
    compiler = fake_compiler(machine.folder / "cxx", "exec sleep 600")
    result, _ = build_one(value_spec(1), Apart(machine, CXX=str(compiler)), timeout=0.5)
    assert isinstance(result.error, TimeoutError)


@pytest.mark.parametrize("failures", [2, 3])
def test_a_task_that_the_executor_loses_is_sent_again(machine, failures):
    class Lossy(Executor):
        inner, left = Apart(machine), failures

        def submit(self, *task):
            if not self.left:
                return self.inner.submit(*task)
            self.left -= 1
            (future := Future()).set_exception(ConnectionError("gone"))
            return future

    [outcome] = values_of(torchwick.build_many([value_spec(1)], Lossy()))
    assert outcome == 1 if failures == 2 else "3 times" in str(outcome) and "gone" in str(outcome)


def test_a_projects_files_are_compiled_by_workers_and_only_changed_ones_again(machine):
    write("src/n.h", "#define N 1")
    files = [
        write("src/a.cpp", '#include "n.h"\nint a() { return N; }'),
        write("src/b.cpp", value_source("a() + 10", "int a();")),
    ]
    executor = Apart(machine)
    with logged() as messages:
        assert value_of(torchwick.build("spread", files, executor=executor)) == 11
        assert torchwick.build_info(torchwick.build("spread", files)).cached
        write("src/n.h", "#define N 2")
        assert value_of(torchwick.build("spread", files, executor=executor)) == 12
    assert (executor.tasks, sum("came from" in message for message in messages)) == (3, 3)
    write("src/n.h", "#define N (")
    with pytest.raises(RuntimeError, match=f"headers: {files[0]}:2"):
        torchwick.build("spread", files, executor=executor, headers="lean")


@needs_nvcc
def test_a_package_from_workers_is_the_same_as_one_built_here(machine, monkeypatch):
    from contextlib import nullcontext

    from projects import LEAN, wheel_of

    root = project(
        {"m.cpp": LEAN, "k.cu": '#include "k.cuh"', "k.cuh": "static __global__ void k() {}"}
    )
    write(
        root / "pyproject.toml",
        (root / "pyproject.toml")
        .read_text()
        .replace('"csrc/**/*.c*"', '"csrc/m.cpp", "csrc/k.cu"'),
    )
    here = wheel_of(root).read_bytes()
    shutil.rmtree("cache")
    executor = Apart(machine)
    monkeypatch.setattr(
        "torchwick._wheels.extension.from_environment", lambda: nullcontext(executor)
    )
    assert wheel_of(root).read_bytes() == here
    assert executor.tasks == 2


def test_a_wrapper_that_defines_a_macro_is_another_compiler(machine, monkeypatch):
    monkeypatch.setenv("CXX", str(script("cxx", f'exec {GXX} -DX=7 "$@"')))
    with pytest.raises(RuntimeError, match="is refused for main.cpp: it has gcc"):
        torchwick.build_inline(**value_spec("X"), executor=Apart(machine, CXX=GXX))
