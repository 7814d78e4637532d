"""Rewrites the two indexes of what torch's real headers declare, in include/lean.

    python tools/update_names.py [--compiler CXX]... PYTHON...

macros.txt has the macros that <torch/extension.h> defines and the lean one does not. Source that
tests one would take another branch with lean headers, so it gets torch's.

names.tsv tells a misspelt name from one that only the lean headers lack; src/build/lean/mistakes.h
describes it. It may hold too much, which costs time, but never too little. So give an interpreter
for every supported release of torch, and the newest g++ that there is. It also needs nvcc.
"""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

LEAN = Path(__file__).parents[1] / "include" / "lean"
DESCRIBE_TORCH = """
import importlib.metadata, importlib.util, sys, sysconfig
root = importlib.util.find_spec("torch").submodule_search_locations[0] + "/include"
print(importlib.metadata.version("torch").split(".")[1])
for folder in (root, sys.prefix + "/include"):
    print(folder, folder + "/torch/csrc/api/include", sep="\\n")
print(sysconfig.get_path("include"))
"""
# The build includes <version> for source that tests the first kind, and knows the other prefixes.
TESTED_OTHERWISE = ("__cpp_lib_", "TORCH_", "AT_", "C10_", "PYBIND11_", "Py_", "PY_")
# Large families that grow with each release of a library. Any such name is taken to exist.
PREFIXES = (
    "CU", "CCCL_", "Py", "PY", "SYS_", "THRUST_", "_CCCL", "_CUDA", "_GLIBCXX", "_LIBCU",
    "_Py", "_SC_",
    "__NR_", "__SYSCALL", "__builtin", "__cpp_", "__glibcxx", "__h", "__m", "__nv", "_m", "cublas",
    "cudss", "cusolver", "cusparse",
)  # fmt: skip
TOKEN = re.compile(r"""\"(?:\\.|[^"\\\n])*"|\d[\w.']*|'(?:\\.|[^'\\\n])*'|\w+|::|\S""")
TORCH_NAMESPACES = {"at", "c10", "caffe2", "pybind11", "torch", "c10_complex_math"}
TENSOR_CLASSES = {"Tensor", "TensorBase"}

Index = dict[str, set[str]]


def preprocess(compiler: list[str], text: str, folders: list[str]) -> str:
    with tempfile.NamedTemporaryFile(
        "w", suffix=".cu" if "nvcc" in compiler[0] else ".cpp"
    ) as file:
        file.write(text)
        file.flush()
        includes = [word for folder in folders for word in ("-isystem", folder)]
        return subprocess.check_output(
            [*compiler, "-E", *includes, file.name], text=True, errors="replace"
        )


def scope_of(heading: list[str], outer: str) -> str:
    """The letter for what is declared inside the braces that follow `heading`; "" for nothing."""
    if "namespace" in heading and outer == "g":
        named = heading[heading.index("namespace") + 1 :][:1]
        if not named or "inline" in heading:
            return "g"
        return (
            "t" if named[0] in TORCH_NAMESPACES else "s" if named[0] in ("std", "__gnu_cxx") else ""
        )
    is_plain_enum = "enum" in heading and not {"class", "struct"} & set(heading)
    if "namespace" in heading or is_plain_enum or heading[-2:-1] == ["extern"]:
        return outer
    before_bases = heading[: heading.index(":")] if ":" in heading else heading
    is_tensor = "class" in heading and bool(TENSOR_CLASSES & set(before_bases[-1:]))
    return "m" if outer == "t" and is_tensor else ""


def declarations(code: str) -> Iterator[tuple[str, str]]:
    """Every word that stands in a scope, outside parameters, which is more than it declares."""
    scopes = ["g"]
    heading: list[str] = []
    parentheses = angles = 0
    tokens = TOKEN.findall(code)
    for position, token in enumerate(tokens):
        if token == "{":
            scopes.append(scope_of(heading, scopes[-1]) if parentheses == 0 else "")
        elif token == "}":
            scopes.pop()
        if token in "{};":
            heading, angles = [], 0
            continue
        if not scopes[-1]:
            continue
        parentheses += (token == "(") - (token == ")")
        if parentheses == 0 and (angles or tokens[position - 1] == "template"):
            angles += (token == "<") - (token == ">")
            if angles or token == ">":
                continue
        heading.append(token)
        # As in `void (*name)(int)` and `T (name)(T)`.
        is_wrapped = parentheses == 1 and tokens[position + 1 : position + 3] in (
            [")", "("],
            [")", "["],
            [")", ";"],
        )
        is_wrapped &= tokens[position - 1] == "(" or tokens[position - 2 : position] == ["(", "*"]
        if token.isidentifier() and (parentheses == 0 or is_wrapped):
            yield token, scopes[-1]


def index_of(compiler: list[str], text: str, folders: list[str]) -> Index:
    keep_macros = ["-Xcompiler", "-dD"] if "nvcc" in compiler[0] else ["-dD"]
    output = preprocess(compiler + keep_macros, text, folders)
    index: Index = defaultdict(set)
    for directive, name in re.findall(r"^#(define|undef) (\w+)", output, re.MULTILINE):
        index[name] = {"d"} if directive == "define" else set()
    for name, letter in declarations(re.sub(r"^#.*", "", output, flags=re.MULTILINE)):
        index[name].add(letter)
    return index


def includes(paths: list[str]) -> str:
    return "".join(f"#if __has_include(<{path}>)\n#include <{path}>\n#endif\n" for path in paths)


def lean_index(compiler: list[str], header: str, folders: list[str]) -> Index:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "torchwick_named").mkdir()
        for name in (
            "dispatch",
            "features",
            "functions",
            "headers",
            "methods",
            "topics",
            "version",
        ):
            Path(folder, "torchwick_named", f"{name}.h").touch()
        return index_of(
            compiler, includes([header]), [str(LEAN), str(LEAN.parent), folder, *folders]
        )


def add(total: Index, index: Index, known: Index) -> None:
    for name, letters in index.items():
        total[name] |= letters - (known.get(name, set()) & {"d", "g"})


def write(name: str, first_line: str, lines: list[str]) -> None:
    (LEAN / name).write_text("\n".join([f"# {first_line}", *sorted(lines), ""]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", action="append", default=["g++"])
    parser.add_argument("pythons", nargs="+")
    options = parser.parse_args()
    nvcc = [shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc", "-std=c++20"]
    cuda = str(Path(nvcc[0]).resolve().parents[1] / "include")
    cxx = ["g++", "-std=c++20"]

    paths = [line.split("\t")[0] for line in (LEAN / "headers.tsv").read_text().splitlines()[1:]]
    paths = [path for path in paths if "*" not in path]
    on_cpu = [path for path in paths if "cuda/" not in path and not path.startswith("THC")]
    always = lean_index(cxx, "torchwick_lean/aten.h", [])
    with_module = lean_index(cxx, "torchwick_lean/python.h", [])
    names: Index = defaultdict(set)
    macros: Index = defaultdict(set)
    minors = []
    for python in options.pythons:
        minor, *folders = subprocess.check_output(
            [python, "-c", DESCRIBE_TORCH], text=True
        ).splitlines()
        minors.append(int(minor))
        add(macros, index_of(cxx, includes(["torch/extension.h"]), folders), with_module)
        add(names, index_of(cxx, includes(on_cpu), folders), always)
        if any(Path(folder, "c10/cuda/impl/cuda_cmake_macros.h").exists() for folder in folders):
            known = lean_index(nvcc, "torchwick_lean/cuda.h", [])
            add(names, index_of(nvcc, includes(paths), [*folders, cuda]), known)
    for compiler in options.compiler:
        for standard in ("-std=c++17", "-std=c++23"):
            add(names, index_of([compiler, standard], includes(["bits/stdc++.h"]), []), always)

    # The lean headers define these too, if not for every source, so they hide no syntax.
    for header in (LEAN / "torchwick_lean").iterdir():
        for name in re.findall(
            r"^#define (?!TORCHWICK|CUDA_KERNEL_LOOP)(\w+)", header.read_text(), re.MULTILINE
        ):
            names[name] = names[name] - {"d"} | {"g"}
    tested = [
        name for name in macros if "d" in macros[name] and not name.startswith(TESTED_OTHERWISE)
    ]
    write("macros.txt", "Generated by tools/update_names.py.", tested)
    lines = [f"{prefix}*\tgst" for prefix in PREFIXES]
    for name, letters in names.items():
        if name.startswith(PREFIXES):
            # Only some of these families have macros that are more than a value.
            letters &= {"d", "m"} if name.startswith(("Py_", "PYBIND11", "CUDA_KERNEL")) else {"m"}
        if letters:
            lines.append(f"{name}\t{''.join(sorted(letters))}")
    write("names.tsv", f"Generated by tools/update_names.py, up to torch 2.{max(minors)}.", lines)


if __name__ == "__main__":
    main()
