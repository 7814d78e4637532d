"""`torchwick cache export` and `import`."""

import hashlib
import json
import os
import zipfile
from pathlib import Path

import pytest

import torchwick
from helpers import build_value, compiled, logged, needs_lean, value_source, write
from torchwick._cli import main

pytestmark = needs_lean


@pytest.fixture
def exported(monkeypatch, tmp_path):
    """Gives the sources of a build that is in built.zip, and leaves the cache empty."""
    write("n.h", "#define N 1")
    sources = [
        write("a.cpp", '#include "n.h"\nint a() { return N; }'),
        write("b.cpp", value_source("a()", "int a();")),
    ]
    build_value(*sources)
    assert main(["cache", "export", "built.zip"]) == 0
    monkeypatch.setenv("TORCHWICK_CACHE_DIR", str(tmp_path / "far/new"))
    return sources


def test_imported_entries_are_hits_until_their_inputs_change(exported, capsys):
    assert main(["cache", "import", "built.zip"]) == main(["cache", "import", "built.zip"]) == 0
    assert capsys.readouterr().out.splitlines()[-2:] == [
        "built.zip: 4 entries added, 0 already here",
        "built.zip: 0 entries added, 4 already here",
    ]
    assert build_value(*exported) == (1, True)
    assert os.access(torchwick.build("probe", exported), os.X_OK)
    write("n.h", "#define N 2")
    with logged() as messages:
        assert build_value(*exported) == (2, False)
    assert compiled(messages) == ["a.cpp"]


def test_sources_may_arrive_after_the_import(exported):
    os.remove("n.h")
    assert main(["cache", "import", "built.zip"]) == 0
    write("n.h", "#define N 1")
    assert build_value(*exported) == (1, True)


def test_an_export_leaves_out_damage_and_if_asked_objects(exported, monkeypatch, cache, capsys):
    monkeypatch.setenv("TORCHWICK_CACHE_DIR", str(cache))
    main(["cache", "export", "built.zip", "--binaries"])
    next(cache.glob("v1/entries/*/*/probe.so")).write_bytes(b"damaged")
    main(["cache", "export", "built.zip"])
    assert capsys.readouterr().out.splitlines()[-2:] == [
        "built.zip: 1 entries",
        "built.zip: 3 entries",
    ]


def test_an_export_replaces_nothing_else():
    source = write("kernel.cu", "precious")
    assert (main(["cache", "export", "kernel.cu"]), source.read_text()) == (2, "precious")


def with_field(members, old, new):
    """A manifest that is changed, and has the right digest again."""
    text = members["3/manifest"].partition(b"\n")[2].replace(old, new, 1)
    return members | {"3/manifest": hashlib.sha256(text).hexdigest()[:32].encode() + b"\n" + text}


CHANGES = {
    "does not match its hash": lambda m: m | {"3/probe.so": m["3/probe.so"] + b"!"},
    "damaged manifest": lambda m: m | {"3/manifest": m["3/manifest"].replace(b"lean", b"full")},
    "damaged manifest ": lambda m: with_field(m, b"key=", b"key=../../../../"),
    " damaged manifest": lambda m: with_field(m, b"name=probe.so", b"name=../3/probe.so"),
    "'../../../../escaped'": lambda m: m | {"../../../../escaped": b""},
    "'/tmp/escaped'": lambda m: m | {"/tmp/escaped": b""},
    "'3/..'": lambda m: m | {"3/..": b""},
    "should have 4": lambda m: {name: m[name] for name in m if not name.startswith("0/")},
    "newer torchwick": lambda m: m | {"torchwick-cache.json": json.dumps({"format": 2})},
    "was not made by": lambda m: {"0/manifest": b""},
}


@pytest.mark.parametrize("text", CHANGES)
def test_a_bad_archive_adds_nothing_anywhere(exported, tmp_path, capsys, text):
    with zipfile.ZipFile("built.zip") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile("bad.zip", "w") as archive:
        for name, content in CHANGES[text](members).items():
            archive.writestr(name, content)
    before = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert main(["cache", "import", "bad.zip"]) == 2
    assert text.strip() in capsys.readouterr().err
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == before


def test_a_cut_archive_and_one_larger_than_the_cache_are_refused(exported, monkeypatch, capsys):
    Path("cut.zip").write_bytes(Path("built.zip").read_bytes()[:-40])
    assert main(["cache", "import", "cut.zip"]) == 2
    monkeypatch.setenv("TORCHWICK_CACHE_SIZE", "10K")
    assert main(["cache", "import", "built.zip"]) == 2
    damaged, large = capsys.readouterr().err.splitlines()
    assert ("is damaged" in damaged, "raise TORCHWICK_CACHE_SIZE" in large) == (True, True)
