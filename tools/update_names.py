"""Rewrites the tables in include/lean of what torch's real headers bring.

    python tools/update_names.py [--compiler CXX]... [--output FOLDER] PYTHON...

Everything in them is read from the compiler's output. src/engine/lean/torch_names.h describes them.
They may hold too much, which costs a build time, but never too little. So give an interpreter for
every supported release of torch, and the newest g++ that there is. It also needs nvcc, and dpkg to
list the system's own headers.
"""

from __future__ import annotations

import argparse
import functools
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cpp_declarations import Word, lines_with_files, words_in

LEAN = Path(__file__).parents[1] / "include" / "lean"
NVCC = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
CUDA_HEADERS = Path(NVCC).resolve().parents[1] / "include"
DESCRIBE_TORCH = """
import importlib.metadata, importlib.util, sys, sysconfig
root = importlib.util.find_spec("torch").submodule_search_locations[0]
print(importlib.metadata.version("torch").split(".")[1])
print(root + "/utils/cpp_extension.py")
for folder in (root + "/include", sys.prefix + "/include"):
    print(folder, folder + "/torch/csrc/api/include", sep="\\n")
print(sysconfig.get_path("include"))
"""
# Large families that grow with each release of a library. Any such name is taken to exist.
PREFIXES = (
    "CU", "CCCL_", "Py", "PY", "SYS_", "THRUST_", "_CCCL", "_CUDA", "_GLIBCXX", "_LIBCU",
    "_Py", "_SC_",
    "__NR_", "__SYSCALL", "__builtin", "__cpp_", "__glibcxx", "__h", "__m", "__nv", "_m", "cublas",
    "cudss", "cusolver", "cusparse",
)  # fmt: skip
TORCH_NAMESPACES = {"at", "c10", "c10d", "caffe2", "pybind11", "torch", "c10_complex_math"}
# The namespaces that a call can reach through an argument of a lean type.
FUNCTION_LETTERS = {
    ("at",): "A",
    ("c10",): "C",
    ("caffe2",): "C",
    ("torch", "headeronly"): "C",
    ("at", "cuda"): "U",
    ("c10", "cuda"): "U",
    ("pybind11",): "P",
    ("torch",): "T",
}
# Source has values of these without ever naming them.
EVERYDAY_CLASSES = {
    "Tensor", "TensorOptions", "Scalar", "Device", "TypeMeta", "ArrayRef", "Half", "BFloat16",
}  # fmt: skip
# Under nvcc these bring more, through the CUDA headers.
LARGE_HEADERS = (
    "ATen/ATen.h", "ATen/cuda/CUDAContext.h", "torch/all.h", "torch/extension.h", "torch/library.h",
    "torch/script.h", "torch/torch.h", "torch/types.h",
)  # fmt: skip
SYSTEM_HEADER = re.compile(
    r"/usr/(?:include|lib/gcc/.*/include)/(?:c\+\+/\d+/|\w+-linux-gnu/)?((?:sys/)?[\w-]+(?:\.h)?)"
)
CHECK_MACROS = (
    "AT_ASSERT", "AT_ASSERTM", "AT_ERROR", "TORCH_CHECK", "TORCH_CHECK_ARG", "TORCH_CHECK_INDEX",
    "TORCH_CHECK_NOT_IMPLEMENTED", "TORCH_CHECK_TYPE", "TORCH_CHECK_VALUE", "TORCH_INTERNAL_ASSERT",
    "TORCH_WARN", "TORCH_WARN_ONCE",
)  # fmt: skip
# Source tests or redefines these macros, so their headers are followed like a system's.
FOLLOWED = {
    "c10/util/Exception.h": CHECK_MACROS,
    "c10/util/Logging.h": ("CHECK", "DCHECK", "DLOG", "LOG", "LOG_IF", "VLOG", "VLOG_IF"),
}
# Stands for the C++ library's <stdlib.h>, which lets a plain abs take a float.
FLOAT_ABS = "abs"
# The lean SmallVector has these from std::vector.
VECTOR_MEMBERS = """
    assign at back begin capacity clear const_iterator const_pointer const_reference
    const_reverse_iterator data difference_type emplace_back empty end erase front insert iterator
    max_size pointer pop_back push_back rbegin reference rend reserve resize reverse_iterator size
    size_type swap value_type
"""
# These are parts of other headers.
NOT_PUBLIC = {"features-time64.h", "stdc-predef.h", "syslimits.h", "stdint-gcc.h"}

Letters = dict[str, set[str]]


@dataclass
class Index:
    letters: Letters = field(default_factory=lambda: defaultdict(set))
    # For macros and global names of the system's: the header to include. Empty for torch's own.
    homes: dict[str, str] = field(default_factory=dict)
    members: Letters = field(default_factory=lambda: defaultdict(set))  # by class, with its bases'
    classes: set[tuple[str, ...]] = field(default_factory=set)  # each after its namespaces


def preprocess(compiler: list[str], text: str, folders: list[str], mode: str = "-E") -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".cu" if compiler[0] == NVCC else ".cpp") as file:
        file.write(text)
        file.flush()
        includes = [word for folder in folders for word in ("-isystem", folder)]
        return subprocess.check_output(
            [*compiler, mode, "-w", *includes, file.name], text=True, errors="replace"
        )


def includes(paths: Iterable[str]) -> str:
    return "".join(f"#if __has_include(<{path}>)\n#include <{path}>\n#endif\n" for path in paths)


@functools.cache
def public_name(file: str) -> str:
    """How source includes this file, if it is a header of the C or C++ library."""
    for header in FOLLOWED:
        if file.endswith("/" + header):
            return header
    match = SYSTEM_HEADER.fullmatch(file)
    if not match or match[1] in NOT_PUBLIC or b"Never use <" in Path(file).read_bytes():
        return ""
    return match[1]


def home_of(files: tuple[str, ...]) -> str:
    """The innermost public header. What any standard header brings has the same home."""
    for file in reversed(files):
        if file.endswith(("/c++config.h", "/features.h", "/stdc-predef.h")):
            return "features.h"
        if (name := public_name(file)) not in ("", *FOLLOWED):
            return name
        if not file.startswith(("/usr/include/", "/usr/lib/gcc/")) or "/python" in file:
            break
    return ""


def letters_of(word: Word) -> str:
    namespace = word.scope.namespace
    if word.scope.kind == "class":
        return "m" if namespace == ("at",) and word.scope.name in ("Tensor", "TensorBase") else ""
    if not namespace:
        return "g"
    if namespace[0] in TORCH_NAMESPACES:
        # Many kernels have a ceil_div of their own, and torch's comes only with this header.
        is_reachable = word.is_function and not word.files[-1].endswith("/ceil_div.h")
        is_reachable &= word.text != "swap"  # each of torch's does what std::swap does
        return "t" + (FUNCTION_LETTERS.get(namespace, "") if is_reachable else "")
    return "s" if namespace[0] in ("std", "__gnu_cxx") else ""


def index_of(compiler: list[str], text: str, folders: list[str]) -> Index:
    keep_macros = ["-Xcompiler", "-dD"] if compiler[0] == NVCC else ["-dD"]
    output = preprocess(compiler + keep_macros, text, folders)
    index = Index()
    for line, files in lines_with_files(output):
        macro = re.match(r"#(define|undef) (\w+)(\(?)", line)
        if macro and not files[-1].startswith("<"):
            index.letters[macro[2]] = set("" if macro[1] == "undef" else "d" if macro[3] else "do")
            if macro[1] == "define":
                index.homes.setdefault(macro[2], home_of(files))
    bases: Letters = defaultdict(set)
    for word in words_in(output):
        letters, scope = letters_of(word), word.scope
        index.letters[word.text].update(letters)
        if "g" in letters and word.is_declared:
            index.homes.setdefault(word.text, home_of(word.files))
        if scope.kind == "class" and scope.namespace[:1] not in ((), ("std",)):
            index.classes.add((*scope.namespace, scope.name))
            bases[scope.name].update(scope.bases)
            if scope.is_public and word.is_declared and word.text != scope.name:
                index.members[scope.name].add(word.text)
    for _ in range(6):  # no class has more ancestors
        for name, parents in bases.items():
            index.members[name].update(*(index.members.get(parent, ()) for parent in parents))
    return index


def lean_index(compiler: list[str], headers: list[str], features: Iterable[str] = ()) -> Index:
    with tempfile.TemporaryDirectory() as folder:
        named = Path(folder, "torchwick_named")
        named.mkdir()
        for name in ("dispatch", "functions", "headers", "layouts", "methods", "topics", "version"):
            (named / f"{name}.h").touch()
        (named / "features.h").write_text("".join(f"#define {name}\n" for name in features))
        text = includes(f"torchwick_lean/{header}" for header in headers)
        return index_of(compiler, text, [str(LEAN), str(LEAN.parent), folder])


def whole_lean_index() -> Index:
    files = sorted((LEAN / "torchwick_lean").iterdir())
    features = {
        name for file in files for name in re.findall(r"TORCHWICK_USES_\w+", file.read_text())
    }
    headers = [
        file.name for file in files if not file.name.startswith(("hip", "outer_", "tensor_facts_"))
    ]
    index = lean_index([NVCC, "-std=c++20"], ["aten.h", *headers], features)
    rows = [line.split("\t") for line in (LEAN / "operators.tsv").read_text().splitlines()[1:]]
    methods = [row for row in rows if row[1] == "m"]
    deleted = {row[0] for row in methods if len(row) < 5 or not row[4]}
    index.members["SmallVector"] |= set(VECTOR_MEMBERS.split())
    index.members["Tensor"] |= {row[0] for row in methods} - deleted
    return index


def headers_brought(compiler: list[str], header: str, folders: list[str]) -> set[str]:
    listing = preprocess(compiler, includes([header] if header else []), folders, "-M")
    found = {public_name(file) for file in listing.split()} - {""}
    return found | {FLOAT_ABS} if re.search(r"/c\+\+/\d+/(stdlib|math)\.h", listing) else found


def entries_of(folder: Path) -> list[str]:
    return [entry.name + "/" * entry.is_dir() for entry in folder.iterdir()]


def system_folder_entries() -> set[str]:
    listed = subprocess.check_output(["dpkg", "-L", "libc6-dev", "linux-libc-dev"], text=True)
    found = re.findall(r"^/usr/include/(?:\w+-linux-gnu/)?([\w.-]+(?:\.h$|/))", listed, re.M)
    found += entries_of(CUDA_HEADERS) + entries_of(CUDA_HEADERS / "cccl")
    return {name for name in found if "linux-gnu" not in name} | {"hip/", "hsa/", "sycl/", "CL/"}


class Tables:
    def __init__(self) -> None:
        rows = (LEAN / "headers.tsv").read_text().splitlines()[1:]
        self.paths = [row.split("\t")[0].replace("*", "empty") for row in rows]
        self.paths = [path for path in self.paths if "/hip/" not in path]
        self.always = lean_index(["g++", "-std=c++17"], ["aten.h"])
        self.always_with_cuda = lean_index([NVCC, "-std=c++17"], ["cuda.h"])
        self.lean = whole_lean_index()
        self.names: Letters = defaultdict(set)
        self.gaps: Letters = defaultdict(set)
        self.macros: Letters = defaultdict(set)
        self.homes: dict[str, str] = {}
        self.entries = {f"{name}\tsystem" for name in system_folder_entries()}
        self.brought: dict[str, list[set[str]]] = defaultdict(list)
        self.has_float_abs: dict[str, dict[int, bool]] = defaultdict(dict)

    def add_names(self, index: Index, known: Index) -> None:
        for name, letters in index.letters.items():
            self.names[name] |= letters - (known.letters.get(name, set()) & {"d", "g"}) - {"o"}

    def add_members(self, index: Index) -> None:
        mirrored = {path[-1]: path for path in self.lean.classes if path[0] in TORCH_NAMESPACES}
        for name, path in mirrored.items():
            if any(real[-1] == name and real[:-1] in FUNCTION_LETTERS for real in index.classes):
                for member in index.members[name]:
                    self.names[member].add("k")
                    if member not in self.lean.members[name] and path[0] != "pybind11":
                        self.names[member].add("x" if name in EVERYDAY_CLASSES else "y")
                        self.gaps[member].add(name)

    def add_homes(self, index: Index, with_torchs_own: bool) -> None:
        for name, letters in index.letters.items():
            home = index.homes.get(name, "")
            is_macro = "d" in letters and (with_torchs_own or home != "")
            if is_macro or (home.endswith(".h") and "g" in letters):
                self.macros[name] |= letters & {"d", "o"}
                self.homes.setdefault(name, home)

    def add_release(self, minor: int, standard: str, folders: list[str]) -> None:
        cxx = ["g++", standard, "-fopenmp"]
        on_cpu = [path for path in self.paths if not re.search("cuda/|cudnn/|THC", path)]
        index = index_of(cxx, includes(on_cpu), folders)
        self.add_names(index, self.always)
        self.add_members(index)
        self.add_homes(index, with_torchs_own=True)
        for folder in (folders[0], folders[-1]):
            self.entries |= {f"{name}\ttorch" for name in entries_of(Path(folder))}
        has_cuda = any(
            Path(folder, "c10/cuda/impl/cuda_cmake_macros.h").exists() for folder in folders
        )
        folders = [*folders, str(CUDA_HEADERS), str(CUDA_HEADERS / "cccl")]
        if has_cuda:
            index = index_of([NVCC, standard], includes(self.paths), folders)
            self.add_names(index, self.always_with_cuda)
            self.add_homes(index, with_torchs_own=False)
            for path in LARGE_HEADERS:
                self.brought[f"nvcc:{path}"].append(
                    headers_brought([NVCC, standard], path, folders)
                )
            self.add_members(index)
        for path in self.paths if has_cuda else on_cpu:
            if any(Path(folder, path).exists() for folder in folders):
                self.brought[path].append(headers_brought(cxx, path, folders))
                self.has_float_abs[path][minor] = FLOAT_ABS in self.brought[path][-1]

    def name_lines(self) -> list[str]:
        # The lean headers define these too, if not for every source, so they hide no syntax.
        for header in (LEAN / "torchwick_lean").iterdir():
            pattern = r"^#define (?!TORCHWICK|CUDA_KERNEL_LOOP)(\w+)"
            for name in re.findall(pattern, header.read_text(), re.MULTILINE):
                self.names[name] = self.names[name] - {"d"} | {"g"}
        lines = [f"{prefix}*\tgst" for prefix in PREFIXES]
        written = {
            word
            for header in (LEAN / "torchwick_lean").iterdir()
            for word in re.findall(r"\w+", header.read_text())
        }
        for name, letters in self.names.items():
            if "t" in self.lean.letters.get(name, ()) and letters & set("ACPTU"):
                letters = letters | {"l"}
            if "t" in letters & self.lean.letters.get(name, set()) and name not in written:
                letters = letters | {"p"}
            if name.startswith(PREFIXES):
                # Only some of these families have macros that are more than a value.
                has_macros = name.startswith(("Py_", "PYBIND11", "CUDA_KERNEL"))
                letters = letters & set("dmkxy" if has_macros else "mkxy")
            if letters:
                lines.append(f"{name}\t{''.join(sorted(letters))}")
        return lines

    def home_lines(self) -> list[str]:
        lines = []
        for name, letters in self.macros.items():
            home = self.homes[name]
            is_lean = (self.always if home else self.lean).letters.get(name, set()) & {"d", "g"}
            is_reserved = name.startswith("__") and "d" not in letters
            if home != "features.h" and not is_reserved and ("d" in letters or not is_lean):
                marks = "".join(sorted(letters | {"l"} if is_lean else letters))
                if is_lean:
                    home = next((path for path, own in FOLLOWED.items() if name in own), home)
                lines.append(f"{name}\t{marks or 'g'}\t{home or '-'}")
        return lines

    def brought_lines(self) -> list[str]:
        homes = {*self.homes.values(), *FOLLOWED}
        sure = {path: set.intersection(*sets) for path, sets in self.brought.items()}
        sure["ATen/ops/*.h"] = sure.pop("ATen/ops/empty.h")
        sure["nvcc"] = headers_brought([NVCC, "-std=c++17"], "", [])
        for header in headers_brought(["g++", "-std=c++20"], "bits/stdc++.h", []) | homes - {""}:
            sure.setdefault(header, headers_brought(["g++", "-std=c++20"], header, []) | {header})
        return [
            f"{path}\t{' '.join(sorted(found & homes))}"
            for path, found in sure.items()
            if found & homes
        ]

    def abs_lines(self) -> list[str]:
        lines = []
        for path, answers in self.has_float_abs.items():
            if minors := [str(minor) for minor, answer in answers.items() if answer]:
                releases = "*" if all(answers.values()) else " ".join(minors)
                lines.append(f"abs:{path.replace('ops/empty', 'ops/*')}\t{releases}")
        return lines


def describe_torch(python: str) -> tuple[int, str, list[str]]:
    """That interpreter's minor release of torch, and its builder's -std and include folders."""
    minor, builder, *folders = subprocess.check_output(
        [python, "-c", DESCRIBE_TORCH], text=True
    ).splitlines()
    year = re.findall(r"\['-fPIC', '-std=c\+\+(\d\d)", Path(builder).read_text())[0]
    return int(minor), f"-std=c++{year}", folders


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", action="append", default=["g++"])
    parser.add_argument("--output", type=Path, default=LEAN)
    parser.add_argument("pythons", nargs="+")
    options = parser.parse_args()
    tables = Tables()
    minors = []
    for python in options.pythons:
        minor, standard, folders = describe_torch(python)
        minors.append(minor)
        tables.add_release(minor, standard, folders)
    for compiler in options.compiler:
        for standard in ("-std=c++17", "-std=c++23"):
            index = index_of([compiler, standard], includes(["bits/stdc++.h"]), [])
            tables.add_names(index, tables.always)
    for name, lines in {
        "names.tsv": tables.name_lines(),
        "gaps.tsv": [f"{name}\t{' '.join(sorted(each))}" for name, each in tables.gaps.items()],
        "homes.tsv": tables.home_lines(),
        "brought.tsv": tables.brought_lines() + tables.abs_lines(),
        "include_roots.tsv": list(tables.entries),
    }.items():
        first = f"# Generated by tools/update_names.py, up to torch 2.{max(minors)}."
        (options.output / name).write_text("\n".join([first, *sorted(lines), ""]))


if __name__ == "__main__":
    main()
