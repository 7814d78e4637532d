"""`torchwick fetch`, from folders and from an index on loopback."""

import html
import json
import os
import platform
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from helpers import NVCC, needs_nvcc, write
from projects import IndexHandler, index_on_loopback, plain_wheel, served, sha256
from torchwick._cli import main

MACHINE = ["--torch", "2.11.0+cu130", "--gpu", "9.0", "--driver", "580"]
LINUX = f"py3-none-manylinux_2_17_{os.uname().machine}"


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def fetch(capsys, origin, *words, status=0, wanted="demo"):
    assert main(["fetch", wanted, "--from", str(origin), "-o", "out", *MACHINE, *words]) == status
    out, err = capsys.readouterr()
    assert [str(path) for path in Path("out").glob("*") if status != 0] == []
    return Path(out.strip()).name, err


def fill(*versions):
    return [plain_wheel("house", "demo", version, LINUX) for version in versions]


@pytest.mark.parametrize("kind", ["folder", "html", "json"])
def test_it_picks_what_fits_and_says_why_the_rest_does_not(capsys, kind):
    reasons = {
        "1.0+sm100cu130": "it is for sm_100, and this GPU is sm_90",
        "1.0+sm90cu130torch2.10cxx11abitrue": "it is for torch 2.10, and this is 2.11.0+cu130",
        "1.0+sm90cu128torch2.11cxx11abitrue": "it is for a torch with CUDA 12, and this one has 13.0",
        "1.0+sm90cu140": "it needs a driver for CUDA 14, and this one supports up to 13.0",
        "1.0+sm80.90cu130": "another fits better",
        "1.0+sm90cu128": "another fits better",
        "2.0rc1+sm90cu130": "another fits better",
    }
    best, *_ = fill("1.0+sm90cu130", "0.9+sm90cu130", *reasons)
    plain_wheel("house", "demo", "1.1", "cp38-cp38-win_amd64")
    with served("house", as_json=kind == "json") as url:
        name, err = fetch(capsys, "house" if kind == "folder" else url)
    assert Path("out", name).read_bytes() == best.read_bytes()
    for version, reason in reasons.items():
        assert f"not demo-{version}-{LINUX}.whl: {reason}\n" in err
    assert "it is tagged cp38-cp38-win_amd64" in err
    assert ("gives no hash" in err) == (kind == "folder")


def test_a_version_can_be_asked_for(capsys):
    fill("1.0+sm90cu130", "0.9+sm90cu130")
    assert fetch(capsys, "house", wanted="Demo<1")[0].startswith("demo-0.9+")


def test_it_says_when_a_source_build_is_needed(capsys):
    fill("1.0+sm90cu130")
    assert "no sdist there either" in fetch(capsys, "house", "--gpu", "8.6", status=1)[1]
    write("house/demo-1.0.tar.gz", "")
    err = fetch(capsys, "house", "--gpu", "8.6", status=1)[1]
    assert "a source build is needed" in err
    assert "builds demo-1.0.tar.gz" in err


@needs_nvcc
def test_the_audit_has_the_last_word(capsys):
    source = write("k.cu", "__global__ void k(int* x) { *x = 1; }")
    subprocess.run(
        [
            NVCC,
            "-shared",
            "-Xcompiler=-fPIC",
            "-gencode=arch=compute_80,code=sm_80",
            source,
            "-o",
            "k.so",
        ],
        check=True,
    )
    plain_wheel(
        "house", "demo", "3.0+sm80", f"py3-none-linux_{os.uname().machine}", {"demo/k.so": "k.so"}
    )
    plain_wheel("house", "demo", "2.0", LINUX, fields="Requires-Dist: torch==2.10.*\n")
    plain_wheel("house", "demo", "1.1", LINUX).rename(f"house/demo-1.1+sm90-{LINUX}.whl")
    fill("1.0")
    name, err = fetch(capsys, "house")
    assert name.startswith("demo-1.0-")
    for reason in ("no code for sm_90", "which excludes torch 2.11.0", "installers discard"):
        assert reason in err


@pytest.mark.parametrize("kind", ["folder", "index"])
def test_a_wrong_hash_keeps_nothing(capsys, kind):
    (wheel,) = fill("1.0")
    write("house/SHA256SUMS", f"{'0' * 64} *{wheel.name}\n")
    with served("house") as url:
        err = fetch(capsys, "house" if kind == "folder" else url, status=1)[1]
    assert f"has the sha256 {sha256(wheel)}" in err


def test_damage_is_found_without_a_published_hash(capsys):
    (wheel,) = fill("1.0")
    wheel.write_bytes(wheel.read_bytes()[:70] + b"\xff" * 8 + wheel.read_bytes()[78:])
    assert "is damaged" in fetch(capsys, "house", status=1)[1]


def test_a_login_is_sent_and_never_shown(capsys):
    fill("1.0")
    with served("house", login="Basic bWU6c2VjcmV0") as url:
        assert "answers 401" in fetch(capsys, url, status=2)[1]
        assert (
            "secret"
            not in fetch(capsys, url.replace("//", "//me:secret@"), status=1, wanted="other")[1]
        )
        assert fetch(capsys, url.replace("//", "//me:secret@"))[0].startswith("demo-1.0")


def test_bad_places(capsys):
    assert "is not a folder" in fetch(capsys, "nowhere", status=2)[1]
    with served(".") as url:
        pass
    assert "cannot be reached" in fetch(capsys, url, status=2)[1]


def index_of(rows, as_json=True, api="1.0"):
    """Each row is a wheel in `house`, and more keys for its entry."""

    class Handler(IndexHandler):
        def do_GET(self):
            if self.path.endswith(".whl"):
                return super().do_GET()
            files = [
                {"filename": w.name, "url": f"/house/{w.name}", "hashes": {"sha256": sha256(w)}}
                | more
                for w, more in rows
            ]
            page = f'<meta name="pypi:repository-version" content="{api}">'
            for file in files:
                keys = "".join(
                    f' data-{key}="{html.escape(file[key])}"'
                    for key in ("yanked", "requires-python")
                    if key in file
                )
                page += (
                    f'<a href="{file["url"]}#sha256={file["hashes"]["sha256"]}"{keys}>download</a>'
                )
            if as_json:
                page = json.dumps({"meta": {"api-version": api}, "name": "demo", "files": files})
            return self.send_page(page, as_json)

    return index_on_loopback(Handler)


def made(version, build="", tag="py3-none-any", fields=""):
    wheel = plain_wheel("house", "demo", version, tag, fields=fields)
    return wheel.rename(wheel.with_name(f"demo-{version}-{build}-{tag}.whl")) if build else wheel


YANKED = {"yanked": "it corrupts data"}
CHOICES = {
    "a wildcard is no pin": ("demo==1.*", lambda: [(made("1.0"), {}), (made("1.1"), YANKED)]),
    "a pin prefers what is not yanked": (
        "demo==1.0",
        lambda: [(made("1.0", "2"), YANKED), (made("1.0", "1"), {})],
    ),
    "a pin takes what is yanked": ("demo==1.0", lambda: [(made("1.0"), YANKED), (made("1.1"), {})]),
    "all is yanked": ("demo", lambda: [(made("1.0"), YANKED)]),
    "build tags": ("demo", lambda: [(made("1.0", build), {}) for build in ("9", "10", "10a", "")]),
    "tags before build tags": (
        "demo",
        lambda: [(made("1.0", "2"), {}), (made("1.0", "1", LINUX), {})],
    ),
    "local versions": (
        "demo",
        lambda: [(made(version), {}) for version in ("1.0+b", "1.0", "1.0+a")],
    ),
    "a prerelease is asked for": (
        "demo>=1.0rc1",
        lambda: [(made("1.0"), {}), (made("2.0rc1"), {})],
    ),
    "requires-python": (
        "demo",
        lambda: [
            (made("1.0"), {}),
            (made("2.0"), {"requires-python": f">{platform.python_version()}"}),
        ],
    ),
}


@pytest.mark.parametrize(
    ("case", "as_json"),
    [
        *((case, True) for case in CHOICES),
        ("a wildcard is no pin", False),
        ("requires-python", False),
    ],
)
def test_it_chooses_as_pip_does(capsys, case, as_json):
    wanted, rows = CHOICES[case]
    with index_of(rows(), as_json) as url:
        words = [
            "--isolated",
            "download",
            "--no-cache-dir",
            "--disable-pip-version-check",
            "-d",
            "pips",
            "-i",
            url,
            wanted,
        ]
        subprocess.run(
            [sys.executable, "-m", "pip", *words],
            env=os.environ | {"PIP_CONFIG_FILE": os.devnull},
            capture_output=True,
        )
        theirs = "".join(path.name for path in Path("pips").glob("*.whl"))
        name, err = fetch(capsys, url, wanted=wanted, status=0 if theirs else 1)
    assert (name, bool(theirs)) == (theirs, case != "all is yanked")
    assert ("but it has been yanked (it corrupts data)" in err) == (
        case == "a pin takes what is yanked"
    )


@pytest.mark.parametrize("as_json", [True, False])
def test_an_index_with_a_newer_major_version_is_refused(capsys, as_json):
    with index_of([(made("1.0"), {})], as_json, api="2.0") as url:
        assert "version 2.0 of the simple API" in fetch(capsys, url, status=2)[1]


def test_what_only_the_wheel_itself_shows(capsys):
    made("3.0", fields=f"Requires-Python: >{platform.python_version()}\n")
    with zipfile.ZipFile(f"house/demo-2.0-{LINUX}.whl", "w") as newer:
        newer.writestr("demo-2.0.dist-info/METADATA", "Name: demo\nVersion: 2.0\n")
        newer.writestr("demo-2.0.dist-info/WHEEL", "Wheel-Version: 2.0\n")
    write("house/SHA256SUMS", f"{sha256(newer.filename)}  {Path(newer.filename).name}\n")
    made("1.0")
    name, err = fetch(capsys, "house")
    assert name.startswith("demo-1.0-")
    assert "it requires Python >" in err
    assert "version 2.0 of the wheel format" in err


def test_a_file_that_its_record_does_not_list_is_damage(capsys):
    with zipfile.ZipFile(made("1.0"), "a") as archive:
        archive.writestr("added.py", "")
    assert "added.py is not in its RECORD" in fetch(capsys, "house", status=1)[1]
