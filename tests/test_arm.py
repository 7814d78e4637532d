"""Builds for Arm Linux, and runs the result under qemu."""

import os
import re
import subprocess

import pytest

import torchwick
from audits import false_claims
from helpers import needs, needs_lean, write
from projects import project, unpacked, wheel_of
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
