"""Many callers, kills, failing locks and scarce resources never give a hang or a wrong binary."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import torchwick
from helpers import (
    build_value,
    fake_compiler,
    finish,
    logged,
    needs_lean,
    preload,
    run_python,
    start_python,
    value_source,
    wait_until,
    write,
)

pytestmark = needs_lean

BUILD = """
    import ctypes, torchwick
    try:
        print(ctypes.CDLL(str(torchwick.build("probe", "k.cpp"))).value())
    except RuntimeError as error:
        print(error)
"""
two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core")


@pytest.fixture
def source():
    return write("k.cpp", value_source(7))


@pytest.fixture
def compiler(tmp_path, monkeypatch):
    """Installs a compiler that first logs its process id, then runs the given shell code."""

    def install(code=""):
        monkeypatch.setenv(
            "CXX", str(fake_compiler("cxx", f"cd {tmp_path}; echo $$ >> calls; {code}"))
        )

    return install


def calls():
    return Path("calls").read_text().split() if Path("calls").exists() else []


def is_running(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False


def test_of_many_ranks_one_compiles(source, compiler, cache):
    compiler("sleep 1")
    assert [finish(rank) for rank in [start_python(BUILD, RANK=n) for n in range(8)]] == ["7"] * 8
    assert len(calls()) == 1
    lock = (cache / "v1/lock").stat().st_ino
    build_value(source, force=True)
    assert (cache / "v1/lock").stat().st_ino == lock


def test_every_waiter_gets_the_compilers_error(compiler):
    write("k.cpp", "int x = oops;")
    compiler("while [ ! -e go ]; do sleep 0.05; done")
    code = "import logging; logging.basicConfig(filename='log')\n" + BUILD.replace("\n    ", "\n")
    ranks = [start_python(code, TORCHWICK_HEADERS="lean") for _ in range(4)]
    # A long wait names the holder.
    wait_until(
        lambda: Path("log").exists() and Path("log").read_text().count("waiting for process") == 3
    )
    Path("go").touch()
    for rank in ranks:
        assert "k.cpp:1:9: error" in finish(rank)
    assert len(calls()) == 1
    assert any(f"process {rank.pid} on" in Path("log").read_text() for rank in ranks)


def test_the_lock_dies_with_its_holder(source, compiler):
    compiler("[ -e once ] || { touch once; exec sleep 20; }")
    holder = start_python(BUILD)
    wait_until(Path("once").exists)
    waiter = start_python(BUILD)
    holder.kill()
    assert finish(waiter) == "7"
    assert is_running(calls()[0]), "the waiter did not need the orphaned compiler to end"
    os.kill(int(calls()[0]), signal.SIGKILL)
    holder.communicate()


def test_a_kill_at_any_moment_leaves_a_usable_cache(source, tmp_path):
    code = "import torchwick; print(flush=True)\nwhile True: torchwick.build('probe', 'k.cpp', force=True)"
    delays = random.Random(1)
    for value in range(8):
        write("k.cpp", value_source(value))
        victim = start_python(code, TMPDIR=tmp_path)
        victim.stdout.readline()
        time.sleep(delays.uniform(0, 0.5))
        victim.kill()
        victim.communicate()
        assert build_value(source)[0] == value


@pytest.mark.parametrize(("directory", "pause"), [(None, 0.02), ("cache", 0.4)])
def test_the_cache_may_be_removed_at_any_moment(source, compiler, cache, directory, pause):
    compiler("sleep 0.3")
    call = f"torchwick.build('probe', 'k.cpp', output='out.so', build_directory={directory!r})"
    code = f"import torchwick\nfor _ in range(3): print({call}.name)"
    builders = [start_python(code) for _ in range(4)]
    while any(builder.poll() is None for builder in builders):
        shutil.rmtree(cache, ignore_errors=True)
        time.sleep(pause)
    assert [finish(builder).split() for builder in builders] == [["out.so"] * 3] * 4
    assert run_python("import ctypes; print(ctypes.CDLL('./out.so').value())") == "7"


@pytest.mark.parametrize(
    "result", ["0", "(errno = ENOLCK, -1)", "(errno = ENOSYS, -1)", "(errno = ESTALE, -1)"]
)
def test_broken_locks_and_equal_process_ids(source, compiler, result):
    shim = f"""
        #include <dlfcn.h>
        #include <errno.h>
        #define BREAK(name) extern "C" int name(int file, int command, long argument) {{ \\
          return command == 37 /* F_OFD_SETLK */ ? {result}                              \\
              : ((int (*)(int, int, long))dlsym(RTLD_NEXT, #name))(file, command, argument); }}
        BREAK(fcntl) BREAK(fcntl64)
        extern "C" int getpid() {{ return 42; }}
    """
    library = preload("shim.so", shim)
    compiler('while [ "$(wc -l < calls)" -lt 4 ]; do sleep 0.05; done')
    assert [
        finish(rank) for rank in [start_python(BUILD, LD_PRELOAD=library) for _ in range(4)]
    ] == ["7"] * 4
    assert build_value(source) == (7, True)


def test_a_hit_takes_no_lock(source, cache):
    build_value(source)
    (cache / "v1/lock").unlink()
    assert build_value(source) == (7, True)
    assert not (cache / "v1/lock").exists()


def test_ctrl_c_stops_the_compilers_and_cleans_up(source, compiler, tmp_path):
    compiler("sleep 100 & echo $! >> calls; wait")
    (tmp_path / "scratch").mkdir()
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        + BUILD.replace("\n    ", "\n")
    )
    builder = start_python(code, TMPDIR=tmp_path / "scratch")
    wait_until(lambda: len(calls()) == 2)
    builder.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in builder.communicate(timeout=30)[1]
    wait_until(lambda: not any(map(is_running, calls())))
    assert os.listdir("scratch") == []


def several_sources():
    return [write("k.cpp", value_source(7)), *(write(f"{n}.cpp", "") for n in range(3))]


CROWDED = "if ! mkdir busy 2> /dev/null; then {}; fi; sleep 0.3; rmdir busy"


@two_cores
@pytest.mark.parametrize(
    ("failure", "notice"),
    [
        ("kill -9 $$", "ran out of memory"),
        (
            "echo 'c++: fatal error: Killed signal terminated program cc1plus' >&2; exit 1",
            "ran out of memory",
        ),
        (
            "echo 'c++: fatal error: cannot execute cc1plus: vfork: Resource temporarily unavailable' >&2; exit 1",
            "could not start",
        ),
    ],
)
def test_a_starved_compiler_is_retried_with_fewer_jobs(compiler, failure, notice):
    compiler(CROWDED.format(failure))
    with logged() as messages:
        binary = torchwick.build("probe", several_sources())
    assert torchwick.build_info(binary).headers == "lean"
    assert any(notice in message and "trying again" in message for message in messages)


def test_a_compiler_that_is_killed_even_alone_is_reported_as_that(source, compiler):
    compiler("kill -9 $$")
    with pytest.raises(RuntimeError, match="ran out of memory, even with no other job"):
        torchwick.build("probe", source)


@two_cores
@pytest.mark.parametrize(
    ("limit", "crowded"),
    [({}, True), ({"MAX_JOBS": "1"}, False), ({"TORCHWICK_MAX_MEMORY": "1M"}, False)],
)
def test_jobs_run_side_by_side_within_limits(compiler, monkeypatch, limit, crowded):
    compiler(CROWDED.format("touch crowded") + " 2> /dev/null")
    for variable, value in limit.items():
        monkeypatch.setenv(variable, value)
    assert build_value(*several_sources()) == (7, False)
    assert Path("crowded").exists() == crowded


def test_ranks_under_torchrun_all_import_the_module(cache):
    source = "int f() { return 3; }"
    write(
        "train.py",
        f"import torchwick; assert torchwick.load_inline('ranked', {source!r}, functions='f').f() == 3",
    )
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc_per_node=3",
        "--master_addr=127.0.0.1",
    ]
    subprocess.run(
        [*launcher, f"--master_port={20000 + os.getpid() % 10000}", "train.py"], check=True
    )
    assert len(list(cache.glob("v1/entries/*/*/ranked.so"))) == 1
