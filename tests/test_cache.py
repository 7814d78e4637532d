"""The cache is never stale, and never rebuilds without need."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import torchwick
from helpers import (
    GXX,
    build_value,
    compiled,
    fake_compiler,
    logged,
    needs_lean,
    preload,
    run_cli,
    run_python,
    script,
    value_source,
    wait_until,
    write,
)

pytestmark = needs_lean

BUILD = "import ctypes, torchwick; p = torchwick.build('probe', 'k.cpp'); print(ctypes.CDLL(str(p)).value(), torchwick.build_info(p).cached)"


@pytest.fixture
def source():
    write("v.h", "#define V 1")
    return write("k.cpp", value_source("V", '#include "v.h"'))


def test_a_backdated_header_of_the_same_size_is_seen(source):
    before = os.stat("v.h")
    time.sleep(2.1)  # only a file that has been at rest is trusted by its stamp
    assert build_value(source) == (1, False)
    write("v.h", "#define V 2")
    os.utime("v.h", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run_python(BUILD) == "2 False"
    write("v.h", "#define V 1")
    assert build_value(source) == (1, True)


def test_touched_files_and_respelled_paths_hit(source, monkeypatch):
    Path("inc").mkdir()
    assert build_value(
        source, extra_include_paths=["inc"], extra_cflags=[f"-I{Path.cwd()}/inc", "-O1"]
    ) == (1, False)
    source.touch()
    Path("v.h").touch()
    Path("link").symlink_to(".")
    Path("cxx").symlink_to(shutil.which("c++"))
    monkeypatch.setenv("CXX", "./cxx")
    flags = [f"-I{Path.cwd()}/link/inc/ -O1", ""]
    assert build_value(
        "link/inc/../k.cpp", extra_include_paths=["link/inc/"], extra_cflags=flags
    ) == (1, True)


def test_only_changed_files_recompile():
    sources = [
        write("a.cpp", value_source("b()", "int b();")),
        write("b.cpp", '#include "v.h"\nint b() { return V; }'),
    ]
    for value, expected in ((1, ["a.cpp", "b.cpp"]), (2, ["b.cpp"])):
        write("v.h", f"#define V {value}")
        with logged() as messages:
            assert build_value(*sources) == (value, False)
        assert compiled(messages) == expected
    with logged() as messages:
        assert build_value(*sources, force=True) == (2, False)
    assert compiled(messages) == ["a.cpp", "b.cpp"]


PLACES = ["src/sub/v.h", "first/sub/v.h", "second/sub/v.h"]


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.sampled_from(PLACES), st.sampled_from([None, 1, 2, 3])), min_size=3, max_size=6
    )
)
def test_any_history_of_headers_resolves_as_the_compiler_would(edits):
    source = write("src/k.cpp", value_source("V", '#include "sub/v.h"'))
    write("last/sub/v.h", "#define V 9")
    for place, value in edits:
        if value is None:
            shutil.rmtree(Path(place).parent, ignore_errors=True)
        else:
            write(place, f"#define V {value}")
        expected = next((int(Path(p).read_text()[-1]) for p in PLACES if Path(p).exists()), 9)
        assert build_value(source, extra_include_paths=["first", "second", "last"])[0] == expected


def test_a_header_that_shadows_a_standard_one_is_seen():
    source = write("k.cpp", value_source("CHAR_BIT", "#include <climits>"))
    assert build_value(source, extra_include_paths=["inc"]) == (8, False)
    write("inc/climits", "#define CHAR_BIT 9")
    assert build_value(source, extra_include_paths=["inc"]) == (9, False)


def test_has_include_is_watched():
    source = write(
        "k.cpp",
        value_source("V", '#if __has_include("flag.h")\n#define V 1\n#else\n#define V 0\n#endif'),
    )
    assert build_value(source) == (0, False)
    write("flag.h", "")
    assert build_value(source) == (1, False)
    Path("flag.h").unlink()
    assert build_value(source) == (0, True)


def test_has_include_is_watched_through_a_macro():
    source = write(
        "k.cpp",
        value_source(
            "V",
            '#define FLAG "flag.h"\n#if __has_include(FLAG)\n#define V 1\n#else\n#define V 0\n#endif',
        ),
    )
    assert build_value(source) == (0, False)
    write("flag.h", "")
    assert build_value(source) == (1, False)


@pytest.mark.parametrize("link", ["v.h", "sub"])
def test_a_link_among_system_headers_is_watched_even_with_mmd(link):
    name = "v.h" if link == "v.h" else "sub/v.h"
    source = write("k.cpp", value_source("V", f"#include <{name}>"))
    Path("a_long_folder_name").mkdir()
    for value in (1, 2):
        header = write(f"{value}/v.h", f"#define V {value}")
        Path("a_long_folder_name", link).unlink(missing_ok=True)
        Path("a_long_folder_name", link).symlink_to(header if link == "v.h" else header.parent)
        assert build_value(
            source, extra_cflags=[f"-MMD -isystem {Path.cwd()}/a_long_folder_name"]
        ) == (value, False)


def test_a_file_that_the_assembler_includes_is_watched():
    embed = f'asm(".data\\nblob: .incbin \\"{Path.cwd()}/data\\"\\n.text");'
    source = write(
        "k.cpp", value_source("blob", embed + '\n[[gnu::visibility("hidden")]] extern char blob;')
    )
    for letter in "ab":
        write("data", letter)
        assert build_value(source) == (ord(letter), False)


def test_flags_variables_and_response_files_are_in_the_key(monkeypatch):
    source = write("k.cpp", value_source("V", "#ifndef V\n#include <v.h>\n#endif"))
    for value in (1, 2):
        assert build_value(source, extra_cflags=[f"-DV={value}"]) == (value, False)
        assert build_value(source, extra_cflags=[f"@{write('flags', f'-DV={value}')}"]) == (
            value,
            False,
        )
    for value in (3, 4):
        monkeypatch.setenv("CPATH", str(write(f"{value}/v.h", f"#define V {value}").parent))
        assert build_value(source) == (value, False)


def test_a_changed_compiler_is_seen(monkeypatch):
    source = write("k.cpp", value_source("V"))
    monkeypatch.setenv("CXX", str(script("outer", f'exec {Path.cwd()}/inner "$@"')))
    for value in (1, 2):
        script("inner", f'exec {GXX} -DV={value} "$@"')
        assert build_value(source) == (value, False)
        assert build_value(source) == (value, True)


def test_a_changed_or_shadowed_library_is_seen():
    def make_library(folder, value):
        code = write(f"{folder}/lib.cpp", f"int library() {{ return {value}; }}")
        subprocess.run(
            f"{GXX} -fPIC -c lib.cpp && ar rcs libmine.a lib.o",
            shell=True,
            cwd=code.parent,
            check=True,
        )

    source = write("k.cpp", value_source("library()", "int library();"))
    for folder, value in (("late", 1), ("late", 2), ("early", 3)):
        make_library(folder, value)
        flags = [f"-L{Path.cwd()}/early", f"-L{Path.cwd()}/late", "-lmine"]
        assert build_value(source, extra_ldflags=flags) == (value, False)
    assert build_value(source, extra_ldflags=[f"{Path.cwd()}/late/*.o"]) == (2, False)


def test_a_header_that_changes_during_the_build_is_not_cached(source, monkeypatch):
    edit = f'{GXX} "$@"; [ -e {source}.done ] || echo "#define V 2" > {source.parent}/v.h; touch {source}.done; exit'
    monkeypatch.setenv("CXX", str(fake_compiler("cxx", edit)))
    assert build_value(source) == (1, False)
    assert build_value(source) == (2, False)


def test_another_torch_rebuilds_only_full_binaries(source):
    real = Path(torch.__file__).parent
    for name in ("include", "lib", "utils"):
        Path("other/torch").mkdir(parents=True, exist_ok=True)
        Path("other/torch", name).symlink_to(real / name)
    if not (real / "include/torch/csrc/api").is_dir():
        Path("other/torch/include").unlink()
        Path("other/torch/include").symlink_to(real.parents[3] / "include")
    write("other/torch/__init__.py", "")
    code = BUILD.replace("ctypes.CDLL(str(p)).value(), ", "")

    def cached(version):
        write("other/torch/version.py", f"__version__ = '{version}'")
        return [
            run_python(code, PYTHONPATH="other", TORCHWICK_HEADERS=headers)
            for headers in ("lean", "full")
        ]

    assert cached("2.12.0") == ["False", "False"]
    assert cached("2.13.0") == ["True", "False"]
    assert cached("2.12.0") == ["True", "True"]


@pytest.mark.parametrize(
    "damage", [b"", b"\0" * 500, None], ids=["emptied", "overwritten", "removed"]
)
@pytest.mark.parametrize("pattern", ["manifest", "*.*o*"])
def test_damaged_entries_are_rebuilt(source, cache, pattern, damage):
    torchwick.build("probe", source)
    for file in cache.glob(f"v1/entries/*/*/{pattern}"):
        file.unlink() if damage is None else file.write_bytes(damage)
    assert build_value(source) == (1, False)
    assert build_value(source) == (1, True)


REFUSE_WRITES = """
    #include <dlfcn.h>
    #include <errno.h>
    #include <string.h>
    #define REFUSE(name, condition)                                                  \\
      extern "C" int name(const char* path, long a, long b) {                        \\
        if (strstr(path, "/cache/") && (condition)) { errno = CODE; return -1; }     \\
        return ((int (*)(const char*, long, long))dlsym(RTLD_NEXT, #name))(path, a, b); \\
      }
    REFUSE(open, a & 3) REFUSE(open64, a & 3) REFUSE(mkdir, true) REFUSE(rename, true)
"""


@pytest.mark.parametrize("code", ["EROFS", "ENOSPC"])
def test_a_cache_that_cannot_be_written_still_hits_and_still_builds(source, cache, code):
    torchwick.build("probe", source)
    before = sorted(cache.rglob("*"))
    shim = preload("shim.so", REFUSE_WRITES.replace("CODE", code))
    assert run_python(BUILD, LD_PRELOAD=shim) == "1 True"
    write("v.h", "#define V 2")
    Path("scratch").mkdir()
    assert run_python(BUILD, LD_PRELOAD=shim, TMPDIR=Path("scratch").absolute()) == "2 False"
    assert sorted(cache.rglob("*")) == before
    assert os.listdir("scratch") == []


def test_a_full_disk_under_the_compiler_is_named_and_is_no_reason_for_full_headers(
    source, monkeypatch
):
    monkeypatch.setenv(
        "CXX", str(fake_compiler("cxx", "echo 'as: No space left on device' >&2; exit 1"))
    )
    with logged() as messages, pytest.raises(RuntimeError, match="the disk is full"):
        torchwick.build("probe", source)
    assert compiled(messages) == ["k.cpp"]


def test_the_size_limit_drops_the_least_recently_used(cache, monkeypatch):
    monkeypatch.setenv("TORCHWICK_CACHE_SIZE", "300K")
    sources = [write(f"{n}.cpp", value_source(n)) for n in range(12)]

    def build(number):
        """A path in the cache would be held, so this takes a copy."""
        return build_value(sources[number], output=f"{number}.so")

    for number in range(12):
        assert build(number) == (number, False)
        assert build(0) == (0, True)
        assert sum(file.stat().st_size for file in cache.rglob("*") if file.is_file()) <= 300 * 1024
    assert build(1) == (1, False)


def test_where_the_cache_is(source, monkeypatch, tmp_path):
    places = {
        "TORCHWICK_CACHE_DIR": "",
        "TORCH_EXTENSIONS_DIR": "torchwick",
        "XDG_CACHE_HOME": "torchwick",
        "HOME": ".cache/torchwick",
    }
    for variable in places:
        monkeypatch.setenv(variable, str(tmp_path / variable))
    for variable, folder in places.items():
        assert torchwick.build("probe", source).is_relative_to(tmp_path / variable / folder / "v1")
        monkeypatch.delenv(variable)


def test_the_cache_command(source, cache):
    torchwick.build("listed", source, output="listed.so")
    neighbour = write(cache / "not_ours.txt", "kept")
    assert "lean  listed" in run_cli("cache", "list").stdout
    assert run_cli("cache", "size").stdout.endswith("of 10.0 GiB, binaries: 1\n")
    assert run_cli("cache", "prune").stdout.startswith("freed 0 B")
    assert run_cli("cache", "prune", "--max-size", "lots").returncode == 2
    assert run_cli("cache", "prune", "--max-size", "1K").stdout.endswith("binaries: 0\n")
    torchwick.build("listed", source, output="listed.so")
    assert ": 0 B of" in run_cli("cache", "clear").stdout
    assert neighbour.exists()


def test_the_standard_headers_are_precompiled_by_the_second_build_that_wants_them(monkeypatch):
    monkeypatch.delenv("TORCHWICK_PCH")

    def build(number, call="abs(-1.5) * 2", flags=()):
        code = f"double f() {{ return {number} + {call} + OFFSET; }}"
        options = {"extra_include_paths": ["include"], "extra_cflags": ["-H", *flags]}
        with logged() as messages:
            module = torchwick.load_inline(f"m{number}", code, functions="f", **options)
        assert compiled(messages) == ["main.cpp"]
        return module.f() - number, any(m.startswith("! ") for m in messages)

    write("include/cstdint", "#include_next <cstdint>\n#define OFFSET 0")
    [(value, _), *later] = [build(number) for number in range(3)]
    assert later == [(value, False), (value, True)]
    # These need other standard headers, or other flags.
    assert build(3, "std::riemann_zeta(0.0)") == (-0.5, False)
    assert build(4, flags=["-O1"]) == (value, False)
    write("include/cstdint", "#include_next <cstdint>\n#define OFFSET 10")
    assert [build(5), build(6)] == [(value + 10, False), (value + 10, True)]


def test_a_header_is_precompiled_in_the_background_and_follows_its_inputs(monkeypatch, cache):
    """The user's folder gives a torch/extension.h that compiles in a blink."""
    monkeypatch.delenv("TORCHWICK_PCH")

    def build(number):
        source = write(f"{number}.cpp", value_source("N", "#include <torch/extension.h>"))
        flags = {"extra_include_paths": ["include"], "extra_cflags": ["-H"], "headers": "full"}
        with logged() as messages:
            value = build_value(source, **flags)[0]
        wait_until(lambda: not (cache / "v1/drafts/header/running").exists())
        return value, any(m.startswith("! ") for m in messages)

    write("include/torch/extension.h", "#pragma once\n#define N 1")
    assert [build(number) for number in range(3)] == [(1, False), (1, True), (1, True)]
    write("include/torch/extension.h", "#pragma once\n#define N 2")
    assert build(3) == (2, False)
    write("include/torch/extension.h", "#pragma once\n#define N 3")
    assert [build(4), build(5)] == [(3, False), (3, True)]
