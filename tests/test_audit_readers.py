"""The readers give a file's facts, and refuse what is damaged, foreign or past a limit."""

import os
import random
import re
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import torchwick
from audits import CPU, DIM, GUARD, binary_of, needs_lld, package_of
from binaries import dll, library, offload_bundle, wheel, with_section
from helpers import needs, run_cli
from torchwick import _core

NAME = "pkg-1.0-py3-none-linux_x86_64.whl"


@needs("readelf")
def test_a_real_library_reads_as_readelf_reads_it():
    path = _core.__file__
    dynamic = subprocess.check_output(["readelf", "-dV", path], text=True)
    binary = binary_of(path)
    assert binary["libraries"] == re.findall(r"NEEDED.*\[(.*)\]", dynamic)
    for key in ("glibc", "glibcxx", "cxxabi"):
        versions = re.findall(rf"Name: {key.upper()}_([\d.]+)", dynamic)
        assert binary["system"][key] == max(versions, key=lambda v: list(map(int, v.split("."))))


def test_weak_symbols_are_not_needs_and_rpaths_are_shown():
    path = library("a.so", [DIM], weak=[GUARD], links=CPU, flags=["-Wl,-rpath,$ORIGIN/x:/y"])
    binary = binary_of(path)
    assert binary["torch"]["releases"][0] == "2.6.0"
    assert binary["rpath"] == ["$ORIGIN/x", "/y"]


@needs_lld
def test_aarch64():
    binary = binary_of(library("a.so", [GUARD], links=CPU, machine="aarch64"), torch="2.9")
    assert (binary["platform"], binary["verdict"]) == ("linux_aarch64", "compatible")
    assert binary["torch"]["releases"][0] == "2.9.0"


@needs_lld
def test_windows_imports_delayed_imports_and_exports():
    imports = {"torch_cpu.dll": [DIM], "cudart64_12.dll": ["cudaFree"], "python312.dll": ["PyX"]}
    path = dll("a.pyd", imports, exports=["PyInit_a"], delayed=["cudart64_12.dll"])
    binary = binary_of(path)
    assert binary["platform"] == "windows_x86_64"
    assert sorted(binary["libraries"]) == ["python312.dll", "torch_cpu.dll"]
    assert binary["delayed_libraries"] == ["cudart64_12.dll"]
    assert (binary["gpu"]["cuda_major"], binary["python"]["version"]) == (12, "3.12")
    assert _core.read_links(str(path))[0][2] == ["PyInit_a"]


@pytest.mark.parametrize("compressed", [False, True])
def test_offload_bundles(compressed):
    first = offload_bundle("gfx90a:xnack+", "gfx942", compressed=compressed)
    second = offload_bundle("gfx1100", compressed=compressed)
    binary = binary_of(with_section("a.so", ".hip_fatbin", first.ljust(4096, b"\0") + second))
    assert binary["accelerator"] == "rocm"
    assert binary["gpu"]["targets"] == ["gfx1100", "gfx90a:xnack+", "gfx942"]


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_zip64(monkeypatch, compression):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1)
    path = wheel(
        NAME, ("x", "y" * 99), library("a.so", [GUARD], links=CPU), compression=compression
    )
    assert b"PK\6\6" in path.read_bytes()
    assert binary_of(path)["torch"]["releases"][0] == "2.9.0"


@pytest.mark.parametrize("has_isal", [True, False])
def test_large_members_are_checked_by_either_decoder(monkeypatch, has_isal):
    if not has_isal:
        monkeypatch.setitem(sys.modules, "isal.igzip_lib", None)
    content = library("a.so", [GUARD], links=CPU).read_bytes()
    path = wheel(NAME, ("a.so", content + random.Random(0).randbytes(600_000) + bytes(5_000_000)))
    assert binary_of(path)["torch"]["releases"][0] == "2.9.0"
    checksum, cut, small = (patched(path, b"PK\1\2", at, "<I", 99_999) for at in (16, 20, 24))
    for damaged in (checksum, cut, small, patched(path, b"a.so", 4, "<B", 0xFF)):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"a\.so is cut short or damaged"):
            torchwick.audit(path)


def test_members_names_are_only_text(tmp_path, monkeypatch):
    content = library("a.so").read_bytes() + bytes(9_000_000)  # large enough to be spooled
    names = ["../out.so", f"{tmp_path}/absolute.so", "pkg/\x1b[2J\n.so"]
    path = wheel(f"in/{NAME}", *((name, content) for name in names))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "in"))
    before = sorted(tmp_path.rglob("*"))
    result = run_cli("audit", path)
    assert result.returncode == 0
    assert "pkg/\\x1b[2J\\n.so" in result.stdout
    assert sorted(tmp_path.rglob("*")) == before


def test_nothing_is_loaded():
    text = "#include <stdlib.h>\n__attribute__((constructor)) void start() { abort(); }"
    assert package_of(library("a.so", text=text), here=True)["verdict"] == "compatible"


def patched(path, marker, offset, form, value):
    content = bytearray(path.read_bytes())
    struct.pack_into(form, content, content.index(marker) + offset, value)
    return bytes(content)


def bad_files():
    good = library("good.so").read_bytes()
    archive = wheel(NAME, ("pkg/a.so", good))
    with zipfile.ZipFile("plain.zip", "w") as plain:
        plain.writestr("a", "b")
    return {
        "is empty": b"",
        "unknown format": b"just text",
        "within its header": good[:10],
        "lies past the end": good[: len(good) // 2],
        "32-bit": b"\177ELF\1\1" + good[6:],
        "macOS": b"\xcf\xfa\xed\xfe" + bytes(99),
        "object file": good[:16] + b"\1" + good[17:],
        "list of members": archive.read_bytes()[:-30],
        "checksum": patched(archive, b"PK\1\2", 16, "<I", 1),
        "for its size": patched(archive, b"PK\1\2", 24, "<I", 2**31),
        "encrypted": patched(archive, b"PK\1\2", 8, "<H", 1),
        "not a wheel": Path("plain.zip").read_bytes(),
        "pkg/cut.so is cut short": wheel(NAME, ("pkg/cut.so", good[:999])).read_bytes(),
        "pkg/text.so is damaged": wheel(NAME, ("pkg/text.so", "text")).read_bytes(),
        "not a fatbin": with_section("b.so", ".nv_fatbin", b"junk" * 9).read_bytes(),
        "not valid: ": wheel(NAME, requires=["torch >< 2"]).read_bytes(),
    }


def test_bad_files_get_one_clear_line():
    for cause, content in bad_files().items():
        Path("bad").write_bytes(content)
        with pytest.raises(ValueError, match=rf"^bad\b[^\n]*{cause}[^\n]*$"):
            torchwick.audit("bad")


def test_unreadable_input_exits_2():
    Path("cut.whl").write_bytes(b"PK\3\4")
    os.mkfifo("pipe.so")
    Path("deep", *"d" * 70).mkdir(parents=True)
    for name in ("cut.whl", "pipe.so", "deep", "absent.so", "absent"):
        result = run_cli("audit", name, "--json")
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
        assert name in result.stderr


def test_a_symbol_that_would_demangle_for_ever_is_left_mangled():
    symbol = "_ZN3c101fE1AIiiE" + "".join(
        f"S0_IS{i}_S{i}_E" for i in "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    )
    assert symbol in binary_of(library("a.so", [symbol]), torch="2.9")["findings"][0]["message"]


def test_damage_anywhere_gives_a_report_or_a_refusal():
    symbols = [GUARD, "_ZN3c104cuda9SetDeviceEab", "PyLong_FromLong", "other"]
    bundle = offload_bundle("gfx90a:xnack+")
    good = with_section("good.so", ".hip_fatbin", bundle, imports=symbols, links=CPU).read_bytes()
    places = [i for i, byte in enumerate(good) if byte]

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.dictionaries(st.sampled_from(places), st.integers(0, 255), min_size=5, max_size=30))
    def check(changes):
        Path("a.so").write_bytes(bytes(changes.get(i, byte) for i, byte in enumerate(good)))
        try:
            package = package_of("a.so", torch="2.7", python="3.12", gpu="gfx90a", glibc="2.17")
        except ValueError as error:
            assert re.fullmatch(r"a\.so [^\n]+", str(error))
        else:
            assert package["verdict"] is not None

    check()
