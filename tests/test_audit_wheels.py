"""What a wheel claims, and which Pythons and systems its binaries allow."""

import pytest

import torchwick
from audits import (
    COW,
    CPU,
    DIM,
    ERROR,
    GRAD_MODE,
    GUARD,
    SLOT,
    binary_of,
    false_claims,
    finding,
    needs_lld,
    package_of,
    verdicts,
)
from binaries import dll, library, versioned, wheel
from helpers import needs_lean, run_cli

ANY = "pkg-1.0-py3-none-linux_x86_64.whl"


def module(name, *imports, **options):
    return library(name, imports or ["PyModule_Create2"], exports=["PyInit__C"], **options)


def test_a_wheel_with_a_module_for_each_kind_of_python():
    older, free = (module(f"_C.cpython-{v}-x86_64-linux-gnu.so") for v in ("311", "314t"))
    stable = module("_C.abi3.so", "PyType_FromMetaclass")  # from 3.12
    name = "pkg-1.0-cp311.cp314-abi3.cp314t-linux_x86_64.whl"
    assert false_claims(wheel(name, older, free, stable)) == []
    for members in ([older, free], [older, stable], [free, stable]):
        assert set(false_claims(wheel(name, *members))) == {"claim-python"}


@pytest.mark.parametrize(("key", "is_true"), [("", True), ("11_system__", False)])
def test_a_module_that_only_looks_for_pybind11_can_be_abi3(key, is_true):
    start = "__pybind11_internals_v"
    binary = module("_C.abi3.so", text=f'const char keys[] = "{start}\\0{start}{key}";')
    assert (false_claims(wheel("pkg-1.0-cp310-abi3-linux_x86_64.whl", binary)) == []) == is_true


def test_the_flash_attention_3_wheel():
    binary = module("_C.abi3.so", "PyModule_Create2", DIM, GUARD, links=CPU)
    path = wheel("flash_attn_3-3.0.0b1-cp39-abi3-linux_x86_64.whl", binary)
    result = run_cli("audit", path)
    assert result.returncode == 1
    for words in (GUARD, "must require torch>=2.9", "Python 3.9, where torch stops at 2.8"):
        assert words in result.stdout
    assert false_claims(wheel("fa-3-cp310-abi3-linux_x86_64.whl", binary)) == ["claim-torch"]
    fixed = wheel("fa-3-cp39-abi3-linux_x86_64.whl", binary, requires=["torch>=2.9"])
    assert run_cli("audit", fixed).returncode == 0
    assert finding(package_of(fixed, torch="2.9", python="3.9")["findings"], "no-such-torch")


@pytest.mark.parametrize(
    ("requires", "is_true"),
    [
        (["torch>=2.9"], True),
        (["Torch (==2.9.1+cu128)"], True),
        (["torch>=2.8", "torch!=2.8.*"], True),
        (["torch>=2.9; sys_platform == 'linux'", "torch; sys_platform == 'win32'"], True),
        (["torch>=2.8"], False),
        (["torch>=2.9; extra == 'gpu'"], False),
        (["torchvision>=2.9"], False),
        ([], False),
    ],
    ids=str,
)
def test_torch_requirements(requires, is_true):
    path = wheel(ANY, library("a.so", [GUARD], links=CPU), requires=requires)
    assert false_claims(path) == ([] if is_true else ["claim-torch"])


def test_a_wheel_from_an_isolated_build_must_require_the_torch_that_built_it():
    binary = library("a.so", [SLOT, GUARD], links=CPU)
    assert "torch>=2.9,<2.10" in finding(package_of(wheel(ANY, binary))["claims"], "claim-torch")
    assert false_claims(wheel(ANY, binary, requires=["torch==2.9.*"])) == []
    loose = wheel(ANY, library("b.so", [GRAD_MODE], links=CPU))
    assert finding(package_of(loose)["claims"], "claim-torch", "doubt")


@pytest.mark.parametrize(
    ("label", "is_true"),
    [
        ("cu128torch2.9cxx11abiTRUE", True),
        ("cu12torch2.9.0.post3", True),
        ("pt210cu128", True),
        ("gabc123.d20260101", True),
        ("cu128torch2.9cxx11abiFALSE", False),
        ("cu130torch2.9", False),
        ("torch2.14", False),
        ("rocm6.4", False),
        ("sm90", False),
    ],
)
def test_local_versions(label, is_true):
    binary = library("a.so", [ERROR, COW], links=[*CPU, "libcudart.so.12"])
    path = wheel(f"pkg-1.0+{label}-py3-none-linux_x86_64.whl", binary, requires=["torch==2.9.*"])
    assert false_claims(path) == ([] if is_true else ["claim-local-version"])


def test_a_renamed_wheel():
    path = wheel("flash_attn-2.6.3+cu123-py3-none-any.whl", version="2.6.3", requires=[])
    assert "2.6.3+cu123, but METADATA says flash-attn 2.6.3" in finding(
        package_of(path)["claims"], "claim-name"
    )
    assert false_claims(wheel("Flash_Attn-2.06+CU123-py3-none-any.whl", version="2.6+cu123")) == []
    assert false_claims(path.rename("other-2.6.3-py3-none-any.whl")) == ["claim-name"]


@pytest.mark.parametrize(
    ("name", "imports", "need", "runs", "fails"),
    [
        ("_C.so", ["strlen"], ("none", None), "3.9 3.14t", ""),
        ("_C.abi3.so", ["PyType_GetName"], ("abi3", "3.11"), "3.11 3.14", "3.10 3.14t"),
        ("_C.abi3t.so", [], ("abi3t", "3.15"), "3.15 3.15t", "3.14t"),
        ("_C.cpython-312-x86_64-linux-gnu.so", [], ("exact", "3.12"), "3.12", "3.11 3.13"),
        ("_C.cpython-314t-x86_64-linux-gnu.so", [], ("exact", "3.14"), "3.14t", "3.14 3.13t"),
        ("_C.so", ["_Py_DecRefShared"], ("exact", None), "", "3.14"),
    ],
)
def test_python_needs(name, imports, need, runs, fails):
    path = module(name, *imports)
    python = binary_of(path)["python"]
    assert (python["abi"], python["version"]) == need
    assert verdicts(path, "python", *runs.split(), *fails.split()) == [
        *["compatible"] * len(runs.split()),
        *["incompatible"] * len(fails.split()),
    ]


@pytest.mark.parametrize(
    ("name", "symbol", "true", "false"),
    [
        (
            "_C.abi3.so",
            "PyType_GetName",
            "cp311-abi3 cp312-cp312",
            "cp39-abi3 py3-none cp314-cp314t",
        ),
        ("_C.abi3.so", "PyFrame_GetBack", "cp312-cp312", "cp39-abi3 py3-none"),
        (
            "_C.cpython-312-x86_64-linux-gnu.so",
            "PyLong_FromLong",
            "cp312-cp312",
            "cp312-abi3 cp313-cp313",
        ),
        ("_C.so", "strlen", "py3-none cp39-abi3 cp314-cp314t", ""),
    ],
)
def test_python_tags(name, symbol, true, false):
    binary = module(name, symbol)
    for tag in [*true.split(), *false.split()]:
        claims = false_claims(wheel(f"pkg-1.0-{tag}-linux_x86_64.whl", binary))
        assert (tag, claims) == (tag, ["claim-python"] if tag in false.split() else [])


def test_requires_python_narrows_a_tag_and_a_tag_vouches_for_a_version():
    narrowed = wheel(
        "a-1-cp39-abi3-linux_x86_64.whl", module("_C.so", "PyType_GetName"), python=">=3.11"
    )
    assert false_claims(narrowed) == []
    private = module("_C.so", "PyFrame_GetBack")
    assert verdicts(private, "python", "3.12") == ["unverified"]
    tagged = wheel("a-1-cp312-cp312-linux_x86_64.whl", private)
    assert verdicts(tagged, "python", "3.12", "3.13") == ["compatible", "incompatible"]


def test_glibc():
    libc = versioned("libc.so.6", {"old": "GLIBC_2.17", "single_threaded": "GLIBC_2.32"})
    binary = library("a.so", ["old", "single_threaded"], links=[libc], flags=["-nostdlib"])
    assert verdicts(binary, "glibc", "2.28", "2.32") == ["incompatible", "compatible"]
    assert "by single_threaded (2.32)\n" in finding(
        binary_of(binary, glibc="2.28")["findings"], "glibc"
    )
    assert "manylinux_2_32" in finding(
        package_of(wheel(ANY, binary))["claims"], "plain-linux", "note"
    )
    for tag in (
        "manylinux_2_28_x86_64",
        "manylinux2014_x86_64",
        "musllinux_1_2_x86_64",
        "any",
        "win_amd64",
    ):
        claims = package_of(wheel(f"pkg-1.0-py3-none-{tag}.whl", binary))["claims"]
        assert "tag it manylinux_2_32_x86_64" in finding(claims, "claim-platform")
    true = wheel("pkg-1.0-py3-none-manylinux_2_34_x86_64.whl", binary)
    assert false_claims(true) == []
    assert finding(package_of(true, glibc="2.32")["findings"], "not-installable")


def test_libstdcxx_raises_the_manylinux_level():
    newer = versioned("libstdc++.so.6", {"_ZSt21ios_base_library_initv": "GLIBCXX_3.4.32"})
    binary = library("a.so", ["_ZSt21ios_base_library_initv"], links=[newer], flags=["-nostdlib"])
    claims = package_of(wheel("pkg-1.0-py3-none-manylinux_2_28_x86_64.whl", binary))["claims"]
    assert "std::ios_base_library_init() (3.4.32)" in finding(claims, "claim-platform")
    assert verdicts(binary, "glibc", "2.28", "2.39") == ["unverified", "compatible"]


@needs_lld
def test_windows_and_arm_wheels():
    binary = dll("_C.pyd", {"python312.dll": ["PyLong_FromLong"]}, exports=["PyInit__C"])
    assert false_claims(wheel("pkg-1.0-cp312-cp312-win_amd64.whl", binary)) == []
    assert false_claims(wheel("pkg-1.0-cp39-abi3-win_amd64.whl", binary)) == ["claim-python"]
    arm = library("a.so", machine="aarch64")
    assert false_claims(wheel("pkg-1.0-py3-none-manylinux_2_28_aarch64.whl", arm)) == []
    assert false_claims(wheel(ANY, arm)) == ["claim-platform"]


@needs_lean
def test_a_lean_wheel_requires_its_runtime_and_its_floor():
    binary = torchwick.build_inline("a", "int f() { return 1; }", functions="f")
    assert false_claims(wheel(ANY, binary)) == ["claim-torch", "claim-runtime"]
    assert false_claims(wheel(ANY, binary, requires=["torch>=2.10", "torchwick"])) == []
