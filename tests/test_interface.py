"""The public functions and their arguments."""

import inspect
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import torch

import torchwick
from helpers import (
    compiled,
    logged,
    needs_lean,
    run_python,
    value_of,
    value_source,
    wait_until,
    write,
)
from torchwick import build_info, load, load_inline

ADD = "torch::Tensor add(torch::Tensor a, torch::Tensor b) { return a + b; }\n"
MODULE = """
    #include <torch/extension.h>
    int other();
    PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("other", &other); }
"""


@pytest.mark.parametrize("name", ["load", "load_inline"])
def test_arguments_are_torchs_in_order_with_the_same_defaults(name):
    from torch.utils import cpp_extension

    theirs = [
        (p.name, p.default)
        for p in inspect.signature(getattr(cpp_extension, name)).parameters.values()
    ]
    for function in (name, name.replace("load", "build")):
        ours = [
            (p.name, p.default)
            for p in inspect.signature(getattr(torchwick, function)).parameters.values()
        ]
        assert ours[: len(theirs)] == theirs


@needs_lean
@pytest.mark.parametrize(
    ("functions", "doc"),
    [
        ("add", "add"),
        (["add", "add"], "add"),
        ({"add": 'Say "é" \\n??/\n");'}, 'Say "é" \\n??/\n");'),
    ],
)
def test_functions_as_string_list_or_dict(functions, doc):
    module = load_inline("adder", ADD, functions=functions, extra_cflags=[""], extra_ldflags=[""])
    assert module.add(torch.ones(2), torch.ones(2)).tolist() == [2, 2]
    assert module.add.__doc__.endswith(f"\n\n{doc}\n")
    info = build_info(module)
    assert (info.headers, info.reason, info.cached, info.path) == (
        "lean",
        None,
        False,
        module.__file__,
    )
    assert info.seconds > 0


@needs_lean
def test_changed_source_under_one_name_gives_the_new_code():
    source = "inline int next() {{ static int n = {}; return n++; }}"
    modules = [load_inline("same", source.format(n), functions="next") for n in (10, 20, 10)]
    assert [module.next() for module in modules] == [10, 20, 11]
    assert [module.__name__ for module in modules] == ["same"] * 3


def test_changed_source_gives_the_new_code_with_full_headers_too():
    source = '#include <pybind11/pybind11.h>\nPYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.attr("v") = other(); }'
    write("module.cpp", "int other();\n" + source)
    for value in (1, 2):
        write("other.cpp", f"int other() {{ return {value}; }}")
        assert load("twice", ["module.cpp", "other.cpp"], headers="full").v == value


@needs_lean
def test_load_takes_files_flags_and_include_paths():
    write("module.cpp", MODULE)
    write("other.cpp", '#include "base.h"\nint other() { return BASE + NUMBER + sizeof(WORDS); }')
    write("headers/base.h", "#define BASE 100")
    module = load(
        "files",
        [Path("module.cpp"), "other.cpp"],
        ["-DNUMBER=20 -O2", "", "-DWORDS='\"a b\"'"],
        extra_include_paths=["headers"],
    )
    assert module.other() == 124


@needs_lean
def test_the_users_standard_wins():
    source = "long standard() { return __cplusplus; }"
    assert load_inline("std20", source, functions="standard").standard() == 202002
    assert (
        load_inline("std17", source, functions="standard", extra_cflags=["-std=c++17"]).standard()
        == 201703
    )


@needs_lean
@pytest.mark.parametrize(("handled", "kind"), [(True, RuntimeError), (False, ValueError)])
def test_with_pytorch_error_handling(handled, kind):
    source = 'void fail() { throw std::invalid_argument("no"); }'
    with pytest.raises(kind, match="no"):
        load_inline("fails", source, functions="fail", with_pytorch_error_handling=handled).fail()


@needs_lean
def test_no_implicit_headers():
    with pytest.raises(RuntimeError, match=r"main.cpp:1.*torch"):
        load_inline("bare", ADD, functions="add", no_implicit_headers=True, headers="lean")
    module = load_inline(
        "bare", ["#include <torch/extension.h>", ADD], functions="add", no_implicit_headers=True
    )
    assert module.add(torch.ones(1), torch.ones(1)).item() == 2


@needs_lean
def test_build_directory_holds_everything(cache):
    write("out/near.h", "#define NEAR 5")
    source = '#include "near.h"\nint near() { return NEAR; }'
    module = load_inline("placed", source, functions="near", build_directory="out")
    assert module.near() == 5
    assert Path(module.__file__).read_bytes() == Path("out/placed.so").read_bytes()
    assert Path(module.__file__).parent == Path("out").absolute()
    assert source in Path("out/main.cpp").read_text()
    assert not cache.exists()
    write("out/near.h", "#define NEAR 6")
    assert load_inline("placed", source, functions="near", build_directory="out").near() == 6
    assert len(list(Path("out").glob("placed.*"))) == 2
    load_inline("tidy", "", functions=[], build_directory="tidy", keep_intermediates=False)
    assert not Path("tidy/main.cpp").exists()


def test_a_library_registers_operators():
    source = """
        #include <torch/library.h>
        TORCH_LIBRARY(interface_test, m) { m.def("twice(int a) -> int", [](int64_t a) { return 2 * a; }); }
    """
    path = load_inline("library", source, is_python_module=False, no_implicit_headers=True)
    assert torch.ops.interface_test.twice(4) == 8
    assert build_info(path).headers == "lean"
    assert Path(path).name == "library.so"


def test_a_standalone_program_finds_libtorch():
    source = """
        #include <c10/core/DeviceType.h>
        #include <cstdio>
        int main() { std::puts(c10::DeviceTypeName(c10::kCPU).c_str()); }
    """
    program = load("program", write("main.cpp", source), is_python_module=False, is_standalone=True)
    assert subprocess.check_output([program], env={}) == b"CPU\n"


@pytest.mark.slow
def test_a_precompiled_header_is_shared_and_used(monkeypatch, cache):
    monkeypatch.delenv("TORCHWICK_PCH")
    options = {
        "functions": "add",
        "headers": "full",
        "extra_cflags": ["-H", "-Winvalid-pch"],
    }
    for name in ("first", "second", "third"):
        with logged() as messages:
            module = load_inline(name, ADD + f"// {name}", build_directory=name, **options)
        assert compiled(messages) == ["main.cpp"]
        assert any("in the background" in m for m in messages) == (name == "first")
        assert any(m.startswith("! ") and "extension.h.gch" in m for m in messages) == (
            name != "first"
        )
        wait_until(lambda: not (cache / "v1/drafts/header/running").exists())
        assert module.add(torch.ones(1), torch.ones(1)).item() == 2


@needs_lean
def test_build_needs_no_torch_import_and_loads_elsewhere():
    run_python(f"""
        import sys, torchwick
        torchwick.build_inline("moved", {ADD!r}, functions="add", output="new/renamed.bin")
        assert "torch" not in sys.modules
    """)
    module = torchwick.load_library("new/renamed.bin")
    assert module.add(torch.ones(1), torch.ones(1)).item() == 2
    assert build_info(module).headers == "lean"


@needs_lean
def test_load_library_sees_a_replaced_file():
    for value in (1, 2):
        torchwick.build_inline(
            "swap", f"int f() {{ return {value}; }}", functions="f", output="swap.so"
        )
        assert torchwick.load_library("swap.so").f() == value


def test_output_never_replaces_a_file_that_is_not_a_binary():
    source = write("k.cpp", value_source(1))
    with pytest.raises(ValueError, match="is not a binary"):
        torchwick.build("k", source, output=source)
    assert source.read_text() == value_source(1)


def test_threads_build_side_by_side():
    results = {}

    def work(number):
        source = write(f"{number}/k.cpp", value_source(number))
        results[number] = value_of(torchwick.build("threads", source))

    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {number: number for number in range(4)}


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"name": "a-b"}, ValueError, "cannot name a module"),
        ({"name": "../x", "is_python_module": False}, ValueError, "cannot name a binary"),
        ({"name": None}, TypeError, "name must be a string"),
        ({"functions": 3}, ValueError, "Expected 'functions' to be a list or dict"),
        ({"functions": ["f); system("]}, ValueError, "not the name of a C\\+\\+ function"),
        ({"headers": "thin"}, ValueError, "use auto, lean or full"),
        ({"extra_cflags": [3]}, TypeError, "extra_cflags must be"),
        ({"extra_cflags": ["-DA='x"]}, ValueError, "extra_cflags has a ' that is never closed"),
        ({"extra_ldflags": ["`pkg-config --libs z`"]}, ValueError, "runs no shell"),
        ({"cpp_sources": Path("k.cpp")}, TypeError, "use load or build"),
        ({"cuda_sources": "x", "with_cuda": False}, ValueError, "with_cuda is False"),
    ],
)
def test_bad_inline_arguments(arguments, kind, message):
    with pytest.raises(kind, match=message):
        load_inline(**({"name": "bad", "cpp_sources": ""} | arguments))


def test_bad_file_arguments():
    Path("wide.cpp").write_text("int x;", encoding="utf-16")
    with pytest.raises(FileNotFoundError, match=r"missing\.cpp"):
        load("bad", "missing.cpp")
    for sources, message in (
        ([], "no sources"),
        (".", "not a file"),
        ("wide.cpp", "UTF-16"),
        (sys.executable, "already compiled"),
    ):
        with pytest.raises(ValueError, match=message):
            load("bad", sources)
    with pytest.raises(ValueError, match="mutually exclusive"):
        load("bad", "k.cpp", is_standalone=True)


def test_source_without_a_module_says_what_is_missing():
    with pytest.raises(ImportError, match="defines no module of that name"):
        load("empty", write("k.cpp", ""))


def test_a_failed_build_shows_the_users_line_every_time():
    for _ in range(2):
        with pytest.raises(
            RuntimeError, match=r"(?s)extension 'typo'.*main\.cpp:3:\d+: error.*int b = oops;"
        ):
            load_inline("typo", "int a;\n\nint b = oops;", no_implicit_headers=True)
