"""What differs between Pythons and torches in a wheel. The matrix runs these."""

import os
import shutil
from pathlib import Path

import pytest

from helpers import needs_lean
from projects import (
    C_MODULE,
    EXACT,
    EXAMPLES,
    IS_FREE_THREADED,
    STABLE,
    built_wheel,
    project,
    python_tag,
    requirements_of,
    run_with,
    setup_project,
    wheel_of,
)

pytestmark = needs_lean

LIMITED = "options={'bdist_wheel': {'py_limited_api': 'cp39'}}"


def test_one_lean_wheel_runs_everywhere():
    """PREBUILT has the wheel that another Python and torch built."""
    prebuilt = list(Path(os.environ.get("PREBUILT", ".")).glob("norms-*.whl"))
    wheel = (prebuilt or built_wheel(Path(shutil.copytree(EXAMPLES / "setup-py", "norms"))))[0]
    assert python_tag(wheel) == "py3-none"
    code = """
import norms, torch
x = torch.randn(5, 3).t()
for function in (norms.row_norms, torch.ops.norms.row_norms):
    torch.testing.assert_close(function(x), x.norm(dim=1))
print(getattr(sys, "_is_gil_enabled", lambda: True)())"""
    assert run_with(wheel, code) == str(not IS_FREE_THREADED)


def test_a_fixed_limited_api_gives_a_true_tag():
    arguments = f"ext_modules=[CppExtension('demo._C', ['a.cpp'], py_limited_api=True)], {LIMITED}"
    wheel, output = built_wheel(setup_project({"a.cpp": C_MODULE}, arguments))
    assert python_tag(wheel) == (EXACT if IS_FREE_THREADED else "cp39-abi3")
    assert ("free-threaded Python" in output) == IS_FREE_THREADED
    assert run_with(wheel, "import demo._C; print(demo._C.device())") == "cpu"


@pytest.mark.parametrize(
    ("setting", "tag"),
    [
        ('py-limited-api = "cp39"', "cp39-abi3"),
        ('cxx-flags = ["-DPy_LIMITED_API=0x030A0000"]', "cp310-abi3"),
        ("", EXACT),
    ],
)
def test_stable_with_cpython(capfd, setting, tag):
    source = (
        "#include <Python.h>\n" + STABLE + 'void* number() { return PyLong_FromString("1", 0, 0); }'
    )
    wheel = wheel_of(project({"a.cpp": source}, f'torch-target = "2.10"\n{setting}'))
    assert python_tag(wheel) == (EXACT if IS_FREE_THREADED else tag)
    assert requirements_of(wheel) == ["torch>=2.10"]
    assert ("free-threaded Python does not have" in capfd.readouterr().err) == (
        IS_FREE_THREADED and bool(setting)
    )
