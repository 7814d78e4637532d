"""Builds for Arm Linux, and runs the result under qemu."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import torch

import torchwick
from audits import false_claims
from helpers import needs, needs_lean, write
from projects import (
    LEAN_NEEDS,
    RUNTIME_NEED,
    hook,
    names_in,
    project,
    requirements_of,
    unpacked,
    wheel_of,
)
from toolchains import AGAINST_TABLE, SCALE, run_against_table

CROSS = "aarch64-linux-gnu-g++"
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
SITE = os.environ.get("TEST_ARM_SITE")
pytestmark = [needs_lean, needs(CROSS), needs(QEMU[0])]


@pytest.fixture(autouse=True)
def cross_compiler(monkeypatch):
    monkeypatch.setenv("CXX", CROSS)


def test_a_lean_wheel_has_the_tag_and_runs_against_the_table():
    wheel = wheel_of(project({"k.cpp": SCALE}))
    assert re.fullmatch(r"demo-1.0-py3-none-manylinux_2_(17|2[0-8])_aarch64.whl", wheel.name)
    assert false_claims(wheel) == []
    binary = unpacked(wheel) / "demo/_C.so"
    assert run_against_table(binary, CROSS, QEMU, "-rdynamic") == AGAINST_TABLE
    with pytest.raises(ImportError, match="built for linux_aarch64, and this is linux_x86_64"):
        torchwick.load_library(binary)


def test_a_build_for_another_platform_cannot_have_this_machines_runtime():
    root = project({"k.cpp": SCALE})
    promised = hook(root, "prepare_metadata_for_build_wheel", "meta")
    built = root / "dist" / hook(root, "build_wheel", "dist", None, f"meta/{promised}")
    assert requirements_of(built) == [*LEAN_NEEDS, RUNTIME_NEED]
    assert names_in(built) == ["demo/_C.so", "demo/__init__.py"]
    with pytest.raises(ValueError, match="the compiler builds for linux_aarch64"):
        torchwick.build("a", write("a.cpp", SCALE), embed_runtime=True)


HALVES = """
#include <cstdio>
#include <cstring>
#ifdef TORCHS
#include <torch/headeronly/util/Half.h>
#else
#include <c10/util/Half.h>
#endif
extern "C" void print_halves() {
  unsigned long long digest = 0;
  const auto add = [&](auto value) {
    unsigned long long bits = 0;
    std::memcpy(&bits, &value, sizeof(value));
    digest = (digest * 1099511628211ULL) ^ bits ^ sizeof(value);
  };
  for (unsigned bits = 0; bits < 65536; ++bits) {
    const c10::Half a(bits, c10::Half::from_bits()), b = 0.37F;
    const double above = static_cast<double>(a) * (1 + 0x1p-11 + 0x1p-40);
    add(float(a)), add(c10::Half(above)), add(c10::Half(int(bits) * 3)), add(-a), add(a < b);
    add(a + b), add(a * 3), add(a / 2.5), add(1.5F - a), add(a * int64_t{70000});
  }
  std::printf("%llx %x\\n", digest, c10::Half(1 + 0x1p-11 + 0x1p-40).x);
}
"""


def test_half_converts_through_arms_own_type_as_torchs_does():
    source = write("halves.cpp", HALVES)
    lean = torchwick.build("halves", source, headers="lean", output="halves.so")
    main = write("main.cpp", 'extern "C" void print_halves(); int main() { print_halves(); }')
    torchs = ["-std=c++20", "-DTORCHS", f"-I{Path(torch.__file__).parent}/include", source]
    printed = []
    for words in ([lean], torchs):
        subprocess.run([CROSS, main, *words, "-o", "program"], check=True)
        printed.append(subprocess.check_output([*QEMU, "./program"], text=True))
    assert printed[0] == printed[1]
    assert printed[0].split()[1] == "3c01"  # through a float it would be 3c00


def test_a_full_build_needs_a_torch_for_arm():
    with pytest.raises(RuntimeError, match="is not for linux_aarch64"):
        torchwick.build_inline("k", "", headers="full")


@pytest.mark.skipif(not SITE, reason="scripts/test-platforms builds the runtime for Arm")
def test_the_core_and_the_runtime_work_beside_a_real_torch():
    torchwick.build("scale", write("k.cpp", SCALE), output="scale.so")
    code = """if True:
        import torch, torchwick
        module = torchwick.load_library("scale.so")
        print(module.scale(torch.arange(3.0), 2).tolist())
        try:
            module.scale(torch.ones(1), -1)
        except RuntimeError as error:
            print(error)
        print(torchwick.audit("scale.so", here=True)["packages"][0]["verdict"])
    """
    python = f"{os.environ['ARM_PREFIX']}/bin/python3.12"
    printed = subprocess.check_output(
        [*QEMU, python, "-c", code], env=os.environ | {"PYTHONPATH": SITE}, text=True
    )
    assert printed.splitlines() == ["[0.0, 2.0, 4.0]", "the factor is -1", "compatible"]
