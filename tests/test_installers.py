"""pip, uv and twine, in new environments, with an index on loopback and no other."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from helpers import needs_lean, run_cli, write
from projects import (
    C_MODULE,
    EXAMPLES,
    LEAN,
    SERIES,
    fill_wheelhouse,
    hook,
    lend_torch,
    new_environment,
    project,
    requirements_of,
    run,
    served,
    setup_project,
)

pytestmark = needs_lean

SOFTCLIP = "import softclip, torch; x = torch.randn(9); torch.testing.assert_close(softclip.softclip(x, 2), 2 * (x / 2).tanh())"
NORMS = "import norms, torch; x = torch.randn(3, 4); torch.testing.assert_close(norms.row_norms(x), x.norm(dim=1))"


@pytest.fixture(scope="module")
def wheelhouse(tmp_path_factory):
    fill_wheelhouse(folder := tmp_path_factory.mktemp("installers") / "wheelhouse")
    return folder


@pytest.fixture
def index(wheelhouse, monkeypatch):
    for name in list(os.environ):
        if (
            name.startswith(("PIP_", "UV_"))
            or name.lower().endswith("_proxy")
            or name == "VIRTUAL_ENV"
        ):
            monkeypatch.delenv(name)
    shutil.copytree(wheelhouse, "index")
    with served("index") as url:
        settings = {
            "PIP_INDEX_URL": url,
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_CACHE_DIR": "1",
            "PIP_NO_COMPILE": "0",
        }
        settings |= {
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "UV_DEFAULT_INDEX": url,
            "UV_NO_CONFIG": "1",
            "UV_NO_CACHE": "1",
        }
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield Path("index").absolute()


@pytest.fixture
def softclip(monkeypatch):
    monkeypatch.setenv("CUDA_HOME", "/no/toolkit")
    return Path(shutil.copytree(EXAMPLES / "pyproject", "softclip")).absolute()


def install(tool, python, *words):
    start = (
        ["pip", "--python", python, "install"]
        if tool == "pip"
        else ["uv", "pip", "install", "--python", python]
    )
    return run(sys.executable, "-m", *start, *words)


def installed(python):
    return sorted(
        path.name.split("-")[0]
        for path in python.parent.parent.glob("lib/*/site-packages/*.dist-info")
    )


def test_pip_installs_a_folder_with_no_torch_and_brings_only_torch(index, softclip):
    python = new_environment("env")
    install("pip", python, "--no-index", "--find-links", index, softclip)
    assert installed(python) == ["softclip", "torch"]
    lend_torch(python)
    run(python, "-I", "-c", SOFTCLIP)


@pytest.mark.parametrize("tool", [pytest.param("pip", marks=pytest.mark.slow), "uv"])
def test_an_sdist_from_an_index_brings_only_torch(index, softclip, tool):
    hook(softclip, "build_sdist", str(index))
    install(tool, python := new_environment("env"), "softclip")
    assert installed(python) == ["softclip", "torch"]
    assert list(Path("env").glob("lib/*/site-packages/softclip/_C.so"))


def test_uv_makes_an_editable_install(index, softclip):
    install("uv", python := new_environment("env"), "--editable", softclip)
    found = run(
        python, "-I", "-c", "import importlib.util as u; print(u.find_spec('softclip').origin)"
    )
    assert Path(found.strip()).with_name("_C.so").samefile(softclip / "src/softclip/_C.so")


def test_a_labelled_wheel_installs_from_a_file_and_an_index(index):
    root = project(
        {"a.cpp": C_MODULE},
        head='dynamic = ["dependencies"]\nreadme = {text = "x", content-type = "text/markdown"}',
    )
    wheel = Path(run_cli("build", "--wheel", root, "-o", index).stdout.strip())
    assert "+torch" in wheel.name
    run(
        sys.executable,
        "-m",
        "twine",
        "check",
        "--strict",
        wheel,
        root / hook(root, "build_sdist", "."),
    )
    for number, (tool, what) in enumerate([(t, w) for t in ("pip", "uv") for w in (wheel, "demo")]):
        install(tool, python := new_environment(f"env{number}"), what)
        assert installed(python) == ["demo", "torch"]


@pytest.mark.slow
def test_the_setup_py_example_installs_in_isolation(index):
    root = Path(shutil.copytree(EXAMPLES / "setup-py", "norms")).absolute()
    install("uv", python := new_environment("env"), root)
    assert installed(python) == ["norms", "torch"]
    lend_torch(python)
    run(python, "-I", "-c", NORMS)


@pytest.mark.parametrize(
    ("example", "name", "code"),
    [
        ("pyproject", "softclip", SOFTCLIP),
        pytest.param("setup-py", "norms", NORMS, marks=pytest.mark.slow),
    ],
)
def test_uv_builds_an_example_from_a_folder_of_wheels(index, monkeypatch, example, name, code):
    monkeypatch.setenv("CUDA_HOME", "/no/toolkit")
    local = ["--no-index", "--find-links", index]
    root = shutil.copytree(EXAMPLES / example, name)
    run(sys.executable, "-m", "uv", "build", "--python", sys.executable, *local, root)
    (wheel,) = Path(root).glob("dist/*-py3-none-manylinux*.whl")
    install("uv", python := new_environment("env"), *local, wheel)
    assert installed(python) == [name, "torch"]
    lend_torch(python)
    run(python, "-I", "-c", code)


@pytest.mark.slow
def test_in_pips_isolation_a_full_build_is_for_the_users_torch(index):
    lend_torch(python := new_environment("env"))
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "wheel",
        "--no-deps",
        project({"a.cpp": C_MODULE}),
    )
    assert requirements_of(next(Path().glob("demo-1.0-cp*.whl"))) == [f"torch=={SERIES}.*"]


@pytest.mark.slow
def test_run_reaches_a_setup_py_that_imports_undeclared_torch(index):
    arguments = "ext_modules=[CppExtension('demo._C', ['a.cpp'])]"
    root = setup_project({"a.cpp": C_MODULE}, arguments, module="torch.utils.cpp_extension")
    write(root / "pyproject.toml", '[build-system]\nrequires = ["setuptools"]')
    output = run(
        sys.executable,
        "-m",
        "torchwick",
        "run",
        "-m",
        "pip",
        "wheel",
        "-v",
        "--no-deps",
        "--use-pep517",
        root,
    )
    assert "Installing build dependencies" in output
    assert requirements_of(next(Path().glob("demo-1.0-cp*.whl"))) == [f"torch=={SERIES}.*"]


@pytest.mark.slow
def test_setup_py_develop_reaches_the_build_in_the_pip_that_it_runs(index):
    python = new_environment("env")
    site = next(Path("env").glob("lib/*/site-packages"))
    write(site / "base.pth", "\n".join(path for path in sys.path if path.endswith("site-packages")))
    write("demo/a.cpp", LEAN)
    setup = """
        from setuptools import setup
        from torch.utils.cpp_extension import BuildExtension, CppExtension
        setup(name="demo", ext_modules=[CppExtension("demo", ["a.cpp"])], cmdclass={"build_ext": BuildExtension})
    """
    write("demo/setup.py", setup)
    run(python, "-m", "torchwick", "run", "setup.py", "develop", cwd="demo")
    code = "import demo, torchwick; print(torchwick.build_info(demo).headers)"
    assert run(python, "-I", "-c", code).strip() == "lean"


@pytest.mark.parametrize("tool", ["pip", pytest.param("uv", marks=pytest.mark.slow)])
def test_run_shows_an_installers_build_the_users_torch_and_says_how_it_built(index, tool):
    before = "import importlib.metadata as m; assert m.version('torch')"
    arguments = "ext_modules=[CppExtension('demo._C', ['a.cpp'])]"
    root = setup_project({"a.cpp": LEAN}, arguments, before, "torch.utils.cpp_extension")
    write(root / "pyproject.toml", '[build-system]\nrequires = ["setuptools", "Torch>=2"]')
    if tool == "pip":
        next(index.glob("torch-*")).unlink()
    words = ["wheel", "--no-deps", "-w"] if tool == "pip" else ["build", "-q", "--wheel", "-o"]
    output = run(sys.executable, "-m", "torchwick", "run", "-m", tool, *words, "out", root)
    assert "torchwick: demo._C is built, with lean headers" in output
    assert list(Path("out").glob("demo-1.0-py3-none-*.whl"))
