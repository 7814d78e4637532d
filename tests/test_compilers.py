"""Host compilers, however they are named, and paths, however they are spelt."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import torchwick
from helpers import (
    GXX,
    build_value,
    fake_compiler,
    logged,
    needs,
    needs_lean,
    run_python,
    script,
    value_of,
    value_source,
    write,
)

pytestmark = needs_lean

AWKWARD = "a b'c\"d $HOME `x` #é,=;%中"


def compiler_line(**options):
    with logged() as messages:
        assert build_value(write("k.cpp", value_source(1)), **options)[0] == 1
    return next(message for message in messages if message.startswith("compiler: ")), messages


@pytest.mark.parametrize(
    "setting",
    [
        "g++",
        "env A=1 g++ -pthread",
        pytest.param("clang++", marks=needs("clang++")),
        pytest.param("ccache g++", marks=needs("ccache")),
    ],
)
def test_real_compilers_build_working_modules(monkeypatch, tmp_path, setting):
    monkeypatch.setenv("CXX", setting)
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "ccache"))
    source = 'auto f(at::Tensor x) { TORCH_CHECK(x.dim() == 1, "rank"); return x.relu(); }'
    strict = ["-Wall -Wextra -Werror"]
    module = torchwick.load_inline(
        "real", source, functions="f", extra_cflags=strict, headers="lean"
    )
    assert module.f(torch.tensor([-1.0, 2.0])).tolist() == [0, 2]
    with pytest.raises(RuntimeError, match="rank"):
        module.f(torch.ones(()))


@needs("ccache")
def test_a_link_to_ccache_keeps_its_name(monkeypatch, tmp_path):
    Path("bin").mkdir()
    Path("bin/g++").symlink_to(shutil.which("ccache"))
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("CXX", "g++")
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "ccache"))
    line, _ = compiler_line()
    assert line.startswith("compiler: gcc ")
    assert f"({tmp_path}/bin/g++)" in line


@pytest.mark.parametrize("version", ["20.1.7+libcxx", "10-posix"])
def test_names_banners_and_version_strings_are_not_believed(monkeypatch, version):
    body = f"""
        case "$1" in -dump*|--version) echo {version}; exit;; esac
        {GXX} "$@" 2> $0.$$; status=$?
        sed 's/gcc version/gcc-Version/; s/search starts here/Suche beginnt hier/' $0.$$ >&2
        exit $status
    """
    monkeypatch.setenv("CXX", str(script("my tools/clang-99", body)))
    real = subprocess.check_output([GXX, "-dumpfullversion"], text=True).strip()
    assert compiler_line()[0].startswith(f"compiler: gcc {real} ")


def test_libcxx_is_flagged_for_a_full_build(monkeypatch):
    monkeypatch.setenv("CXX", "g++ -D_LIBCPP_VERSION=200107")
    line, messages = compiler_line(headers="full")
    assert line.endswith("libc++ string ABI")
    assert any("torch uses libstdc++" in message for message in messages)


def test_a_diagnostic_in_another_encoding_gets_through(monkeypatch):
    monkeypatch.setenv(
        "CXX", str(fake_compiler("cxx", r"printf 'error: \323\216\207 wrong\n' >&2; exit 1"))
    )
    with pytest.raises(RuntimeError, match=r"error: .*\\x87 wrong"):
        build_value(write("k.cpp", ""))


@pytest.mark.parametrize(
    ("setting", "message"),
    [("g++-0", "no such program"), ("true", "does not work as a C\\+\\+ compiler")],
)
def test_a_wrong_cxx_is_named(monkeypatch, setting, message):
    monkeypatch.setenv("CXX", setting)
    with pytest.raises(RuntimeError, match=f"CXX.*{message}"):
        build_value(write("k.cpp", ""))


@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++", marks=needs("clang++"))])
@pytest.mark.parametrize("headers", ["lean", "full"])
def test_awkward_paths_everywhere(monkeypatch, tmp_path, headers, compiler):
    folder = tmp_path / AWKWARD
    source = write(folder / f"{AWKWARD}.cpp", value_source("V", "#include <v.h>"))
    for variable, value in {
        "TMPDIR": folder,
        "TORCHWICK_CACHE_DIR": folder / "cache",
        "CXX": compiler,
    }.items():
        monkeypatch.setenv(variable, str(value))
    for number, place in enumerate([None, folder / "out"]):
        options = {
            "extra_include_paths": [folder / "inc"],
            "build_directory": place,
            "headers": headers,
        }
        for value in (2 * number, 2 * number + 1):
            write(folder / "inc/v.h", f"#define V {value}")
            assert (
                value_of(torchwick.build("paths", source, output=f"{value}.so", **options)) == value
            )
            assert torchwick.build_info(torchwick.build("paths", source, **options)).cached


def test_text_and_paths_stay_utf8_in_an_ascii_locale():
    Path("中").mkdir()
    source = 'std::string f() { return "λ"; }'
    code = f"import torchwick; print(ascii(torchwick.load_inline('greek', {source!a}, functions='f', build_directory=__import__('os').listdir()[0], verbose=True).f()))"
    assert run_python(code, LC_ALL="C", PYTHONUTF8=0, PYTHONCOERCECLOCALE=0).endswith("'\\u03bb'")
    assert source in Path("中/main.cpp").read_text(encoding="utf-8")


def test_equal_base_names():
    sources = [
        write(name, f"int f{n}() {{ return {10**n}; }}")
        for n, name in enumerate(["a/k.cpp", "b/k.cpp", "a/k.cc"])
    ]
    main = write("k.cpp", value_source("f0() + f1() + f2()", "int f0(), f1(), f2();"))
    assert build_value(main, *sources) == (111, False)


def test_one_source_with_different_macros_in_one_folder():
    source = write("k.cpp", value_source("V"))
    built = [torchwick.build(f"k{v}", source, [f"-DV={v}"], build_directory="out") for v in (1, 2)]
    assert [value_of(binary) for binary in built] == [1, 2]


PIECES = st.sampled_from(
    ["a", "é", "=", " -DX", "'b c'", '"d e"', "\\ ", '\\"', "'\\'", '"\\\\"', '"\\n"', "''", "\\$$"]
)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.lists(PIECES, max_size=4).map(lambda p: "-DX" + "".join(p) + "z"), min_size=1, max_size=3
    )
)
def test_flags_are_split_as_a_shell_splits_them(monkeypatch, tmp_path, flags):
    monkeypatch.setenv(
        "CXX", str(fake_compiler("cxx", f"printf '%s\\n' \"$@\" > {tmp_path}/argv; exit 1"))
    )
    with pytest.raises(RuntimeError):
        torchwick.build("flags", write("k.cpp", ""), flags, headers="lean")
    line = " ".join(flags).replace("$$", "$")
    expected = subprocess.check_output(
        ["sh", "-c", f"printf '%s\\n' {line}"], encoding="utf-8"
    ).splitlines()
    assert [
        word for word in Path("argv").read_text("utf-8").splitlines() if word.startswith("-DX")
    ] == expected
