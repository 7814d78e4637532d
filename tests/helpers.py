import ctypes
import logging
import os
import shutil
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch

import torchwick

HAS_LEAN = tuple(map(int, torch.__version__.split(".")[:2])) >= (2, 10)
NVCC = shutil.which(
    "nvcc", path=os.environ.get("CUDA_HOME", "/usr/local/cuda") + "/bin"
) or shutil.which("nvcc")
GXX = shutil.which("g++")

needs_lean = pytest.mark.skipif(not HAS_LEAN, reason="lean binaries need torch 2.10")
needs_nvcc = pytest.mark.skipif(NVCC is None, reason="no CUDA toolkit")
needs_gpu = pytest.mark.skipif(NVCC is None or not torch.cuda.is_available(), reason="no GPU")


def needs(program):
    return pytest.mark.skipif(shutil.which(program) is None, reason=f"no {program}")


def write(path, text):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def script(path, body):
    path = write(path, "#!/bin/sh\n" + textwrap.dedent(body))
    path.chmod(0o755)
    return path


def value_source(expression, before=""):
    """Source with no headers, for tests of the engine alone: it builds in a blink."""
    return f'{before}\nextern "C" int value() {{ return {expression}; }}\n'


def value_of(binary):
    return ctypes.CDLL(str(binary)).value()


def build_value(*sources, name="probe", **options):
    """Builds, and gives what the binary returns and whether it came from the cache."""
    binary = torchwick.build(name, list(sources), **options)
    return value_of(binary), torchwick.build_info(binary).cached


def start_python(code, **variables):
    return subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    )


def finish(process):
    out, err = process.communicate(timeout=240)
    assert process.returncode == 0, err
    return out.strip()


def run_python(code, **variables):
    return finish(start_python(code, **variables))


def run_cli(*words):
    command = [sys.executable, "-m", "torchwick", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def logged(logger="torchwick"):
    messages = []
    handler = logging.Handler()
    handler.emit = lambda record: messages.append(record.getMessage())
    logger = logging.getLogger(logger)
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    try:
        yield messages
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


def compiled(messages):
    """The base names of the user's files that were compiled."""
    names = [m.removeprefix("compiling ") for m in messages if m.startswith("compiling ")]
    return sorted(Path(name).name for name in names if name != "torchwick_glue.cpp")


def fake_compiler(path, when_compiling):
    """g++, except that it first runs some shell code when asked to compile the user's source."""
    return script(
        path,
        f"""
        case "$*" in *torchwick_glue*) ;; *" -c "*)
        {when_compiling}
        ;; esac
        exec {GXX} "$@"
        """,
    )


def preload(path, code):
    """A library for LD_PRELOAD that makes some system calls fail."""
    library = Path(path).absolute()
    source = write(library.with_suffix(".cpp"), code)
    subprocess.run([GXX, "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return library


def value_spec(expression, before="", name="probe", **options):
    """As value_source, for build_many."""
    source = value_source(expression, before)
    return {"name": name, "cpp_sources": source, "no_implicit_headers": True, **options}


def values_of(results):
    return [value_of(result.path) if result.path else result.error for result in results]
