"""Users' wheels carry the runtime, so it meets manylinux_2_28 however it is built."""

import json
import os
import re
import subprocess
from importlib.metadata import distribution
from pathlib import Path

import pytest

import torchwick
from helpers import needs

ROOT = Path(__file__).parents[1]
# glibc 2.34 moved these into libc. An older loader looks only in the library that a binary names.
MOVED_TO_LIBC = r"dl[a-z]+1?|pthread_(once|mutex_trylock|rwlock_\w+)"


def output_of(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_meets_floor(binary, machine):
    path = distribution("auditwheel").locate_file("auditwheel/policy/manylinux-policy.json")
    (policy,) = (each for each in json.loads(path.read_text()) if each["name"] == "manylinux_2_28")
    families = policy["symbol_versions"][machine]
    allowed = {f"{family}_{version}" for family in families for version in families[family]}

    facts = output_of("readelf", "--wide", "--dynamic", "--version-info", "--dyn-syms", binary)
    imports = re.findall(r"UND (\w+)@(\S+) \((\d+)\)", facts)
    assert len(imports) > 50
    assert [(name, version) for name, version, _ in imports if version not in allowed] == []
    assert set(re.findall(r"Name: (\S+)", facts)) <= allowed
    libraries = set(re.findall(r"Shared library: \[(?!ld-linux)(.+)\]", facts))
    assert {"libstdc++.so.6"} <= libraries <= set(policy["lib_whitelist"])
    assert "path:" not in facts

    of_libc = facts.partition("File: libc.so.6")[2].partition("File:")[0]
    numbers = re.findall(r"Version: (\d+)$", of_libc, re.MULTILINE)
    moved = [(name, number) for name, _, number in imports if re.fullmatch(MOVED_TO_LIBC, name)]
    assert moved
    assert [name for name, number in moved if number in numbers] == []


def test_the_installed_runtime():
    assert_meets_floor(Path(torchwick.__file__).with_name("_runtime.so"), os.uname().machine)


@pytest.mark.slow
@needs("cmake")
@pytest.mark.parametrize(
    ("compiler", "machine"),
    [
        pytest.param("g++", os.uname().machine, marks=needs("g++")),
        pytest.param("clang++", os.uname().machine, marks=needs("clang++")),
        pytest.param("aarch64-linux-gnu-g++", "aarch64", marks=needs("aarch64-linux-gnu-g++")),
    ],
)
def test_a_release_build(compiler, machine):
    settings = {
        "CMAKE_CXX_COMPILER": compiler,
        "CMAKE_BUILD_TYPE": "Release",
        "TORCHWICK_ENGINE": "OFF",
    }
    if machine != os.uname().machine:
        settings |= {"CMAKE_SYSTEM_NAME": "Linux", "CMAKE_SYSTEM_PROCESSOR": machine}
    output_of("cmake", ROOT, "-B", "build", *(f"-D{name}={settings[name]}" for name in settings))
    output_of("cmake", "--build", "build")
    output_of("cmake", "--install", "build", "--strip", "--prefix", "site")
    runtime = Path("site/torchwick/_runtime.so")
    assert_meets_floor(runtime, machine)
    assert runtime.stat().st_size < 600_000
