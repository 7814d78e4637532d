"""What a lean binary promises."""

import gc
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import torch

import torchwick
from helpers import needs_lean, run_python, write
from torchwick import _core

pytestmark = needs_lean

SOURCE = """
torch::Tensor twice(torch::Tensor x) { TORCH_CHECK(x.dim() == 1, "rank ", x.dim()); return x * 2; }
extern "C" long plain_sum() { return torch::ones({3}).sum().item<long>(); }
"""
OTHER_PYTHONS = os.environ.get("OTHER_PYTHONS", "").split()


@pytest.fixture
def binary():
    return torchwick.build_inline("promise", SOURCE, functions="twice", headers="lean", output=".")


def symbols(binary, *options):
    return subprocess.check_output(["nm", "-DC", *options, binary], text=True)


def test_it_imports_nothing_from_torch_or_python_and_hides_its_types(binary):
    assert not re.search(r"\b(_?Py|at::|c10::|torch|aoti_)", symbols(binary, "--undefined-only"))
    exported = re.findall(r" \w (.*(?:torchwick|at::|c10::).*)", symbols(binary, "--defined-only"))
    assert exported == ["twice(at::torchwick_v1::Tensor)"]
    dynamic = subprocess.check_output(["readelf", "-d", binary], text=True)
    assert not re.search(r"torch|c10|python|RUNPATH|RPATH", dynamic)


def test_it_records_its_format_and_table(binary):
    record, modules = _core.read_binary(str(binary))
    assert (record.text(), modules) == (
        "format=1\nheaders=lean\nname=promise\ntable=2\ncalls=mul.Scalar ones sum\n",
        ["promise"],
    )


def test_a_plain_import_works_even_before_torch_is_imported(binary):
    write("package/__init__.py", "")
    shutil.move(binary, "package")
    assert (
        run_python("import package.promise as p, torch; print(p.twice(torch.ones(1)).item())")
        == "2.0"
    )


@pytest.mark.parametrize("mode", ["torch.no_grad()", "torch._subclasses.FakeTensorMode()"])
def test_the_first_operator_may_run_in_a_static_constructor_or_under_a_mode(mode):
    source = "static torch::Tensor table = torch::arange(4); long f() { return table.numel(); }"
    code = f"import torch, torchwick\nwith {mode}: print(torchwick.load_inline('g', {source!r}, functions='f').f())"
    assert run_python(code) == "4"


def test_a_plain_dlopen_works(binary):
    assert run_python(f"import ctypes; print(ctypes.CDLL({str(binary)!r}).plain_sum())") == "3"


@pytest.mark.parametrize(("old", "new"), [(b"table=2", b"table=9"), (b"format=1", b"format=9")])
def test_a_binary_from_the_future_is_refused_however_it_is_opened(binary, old, new):
    binary.write_bytes(binary.read_bytes().replace(old, new))
    with pytest.raises(ImportError, match="upgrade torchwick"):
        torchwick.load_library(binary)
    assert "upgrade torchwick" in run_python(
        "try: import promise\nexcept ImportError as e: print(e)"
    )


def test_source_that_names_torchs_version_is_tied_to_it(monkeypatch):
    tied = torchwick.build_inline("tied", "int v() { return TORCH_VERSION_MINOR; }", functions="v")
    monkeypatch.setattr(torch, "__version__", "2.99.0")
    with pytest.raises(ImportError, match=r"built for torch 2\.\d+.*this is torch 2\.99"):
        torchwick.load_library(tied)


def test_python_objects_are_arguments_under_the_undefined_behaviour_sanitizer():
    flags = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error", "-fno-sanitize=vptr"]
    source = "py::object same(py::object x) { return x; }"
    module = torchwick.load_inline(
        "sanitized", source, functions="same", extra_cflags=flags, headers="lean"
    )
    assert module.same(source) is source


def test_what_is_not_a_whole_torchwick_binary_is_refused(binary):
    Path("short.so").write_bytes(binary.read_bytes()[:5000])
    for path, message in (
        ("short.so", "cut short"),
        (__file__, "not a 64-bit"),
        (_core.__file__, "not built by torchwick"),
    ):
        with pytest.raises(ValueError, match=message):
            torchwick.load_library(path)


def test_tensors_are_not_leaked(binary):
    twice = torchwick.load_library(binary).twice
    good, bad = torch.ones(2), torch.ones(2, 2)
    for _ in range(3):
        assert twice(good)._use_count() == 1
        with pytest.raises(RuntimeError, match="rank 2"):
            twice(bad)
    assert (good._use_count(), bad._use_count()) == (1, 1)


@pytest.mark.parametrize(
    "python",
    OTHER_PYTHONS or [pytest.param("", marks=pytest.mark.skip("OTHER_PYTHONS is not set"))],
)
def test_one_binary_and_one_cache_serve_another_python_and_torch(binary, python):
    # Releases of torch differ in their default standard.
    options = {"functions": "twice", "extra_cflags": ["-std=c++20"]}
    torchwick.build_inline("promise", SOURCE, **options)
    code = f"""
import torch, torchwick
print(torchwick.load_library({str(binary)!r}).twice(torch.ones(1)).item())
print(torchwick.build_info(torchwick.load_inline("promise", {SOURCE!r}, **{options})).cached)
"""
    assert subprocess.check_output([python, "-c", code], text=True).split() == ["2.0", "True"]


def test_a_borrowed_parameter_is_counted_once_it_is_kept_or_replaced():
    source = """
        using torch::Tensor;
        static std::vector<Tensor> kept;
        void keep(Tensor moved, const Tensor& copied) { kept = {std::move(moved), copied}; }
        Tensor give(int i) { return kept.at(i); }
        Tensor reassign(Tensor x, Tensor& y) { std::swap(x, y); y = y + 1; x.add_(y); return at::cat(x); }
    """
    m = torchwick.load_inline(
        "borrows", source, functions=["keep", "give", "reassign"], headers="lean"
    )
    m.keep(torch.full([2], 3.0), torch.full([2], 4.0))
    gc.collect()
    assert [m.give(i).tolist() for i in (0, 1)] == [[3, 3], [4, 4]]
    x, y = torch.ones(1), torch.ones(1)
    assert m.reassign(x, y).tolist() == y.tolist() == [3]
    assert (x.tolist(), x._use_count(), y._use_count()) == ([1], 1, 1)
