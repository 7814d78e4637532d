"""Where the meaning of source depends on which of torch's headers it reads, lean follows them."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch

import torchwick
from helpers import GXX, build_value, needs_lean, value_source, write
from torchwick._info import read_binary

pytestmark = needs_lean

# conda keeps torch's headers with every other package's.
INCLUDE = Path(torch.__file__).parent / "include"
if not (INCLUDE / "torch/library.h").exists() and (Path(sys.prefix) / "include/torch").exists():
    INCLUDE = Path(sys.prefix) / "include"


def tied_torch(module):
    return read_binary(module.__file__)[0].torch


def macros_with_torchs_own(header):
    folders = [f"-isystem{INCLUDE / name}" for name in ("", "torch/csrc/api/include")]
    return subprocess.check_output(
        [GXX, "-std=c++20", "-E", "-dM", *folders, "-include", header, "-xc++", "/dev/null"],
        text=True,
    )


@pytest.mark.parametrize("header", ["torch/types.h", "c10/util/Half.h"])
def test_abs_and_a_redefined_check_mean_what_they_do_with_torchs_headers(header):
    macros = macros_with_torchs_own(header)
    takes_float, has_check = "_GLIBCXX_STDLIB_H" in macros, "#define CHECK(" in macros
    before = f"""
        #define CHECK(x) mine
        #include <{header}>
        #define TEXT(...) C10_STRINGIZE((__VA_ARGS__))
    """
    source = write(
        "k.cpp", value_source("abs(-1.5) * 2 + 10 * (sizeof(TEXT(CHECK(1))) > 9)", before)
    )
    assert build_value(source, headers="lean")[0] == 2 + takes_float + 10 * has_check


def test_abs_takes_a_float_after_the_sources_own_include():
    before = "#include <c10/util/Half.h>\n#include <stdlib.h>"
    assert (
        build_value(write("k.cpp", value_source("abs(-1.5) * 2", before)), headers="lean")[0] == 3
    )


def test_the_undefined_dtype_ties_a_binary_to_its_release():
    module = torchwick.load_inline(
        "undefined",
        "bool is_right() { return at::Tensor().scalar_type() == at::ScalarType::Undefined; }",
        functions="is_right",
        headers="lean",
    )
    assert module.is_right()
    assert tied_torch(module) == torch.__version__


@pytest.mark.skipif(not (INCLUDE / "fmt").exists(), reason="this torch has no fmt")
def test_the_fmt_that_torch_ships_is_read_in_place_and_ties_nothing():
    code = '#include <fmt/base.h>\nint version() { return FMT_VERSION + fmt::formatted_size("{:>4}", 1); }'
    module = torchwick.load_inline("with_fmt", code, functions="version", headers="lean")
    assert f"FMT_VERSION {module.version() - 4}\n" in (INCLUDE / "fmt/base.h").read_text()
    assert tied_torch(module) == ""
