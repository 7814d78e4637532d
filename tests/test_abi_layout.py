"""No number or layout in abi.h, or in the headers beside it, moves. Released binaries have them compiled in."""

import re
import subprocess
from pathlib import Path

from helpers import GXX, write
from released.releases import RELEASE, ROOT, check_out

HEADERS = "include/torchwick"
PINNED = Path(__file__).parent / "released/abi_layout.tsv"
PRINTER = r"""
#include <cxxabi.h>
#include <stdio.h>
#include <typeinfo>
#define NAME(...) abi::__cxa_demangle(typeid(__VA_ARGS__).name(), nullptr, nullptr, nullptr)
#define NUMBER(name) printf(#name "\t%d\n", static_cast<int>(name));
#define TEXT(name) printf(#name "\t%s\n", name);
#define TYPE(name) printf(#name "\t%s\n", NAME(name));
#define SIZE(name) printf(#name "\t%zu bytes, aligned to %zu\n", sizeof(name), alignof(name));
#define FIELD(name, field) \
  printf(#name "." #field "\tat %zu: %s\n", offsetof(name, field), NAME(decltype(name::field)));
"""


def layout_of(root):
    """Each enumerator, structure, field, function type and name in them, as the compiler sees them."""
    headers = sorted((root / HEADERS).glob("abi*.h"))
    text = re.sub(r"//.*", "", "".join(header.read_text() for header in headers))
    lines = [f"NUMBER({name})" for name in dict.fromkeys(re.findall(r"\bTW_\w+", text))]
    lines += [f"TEXT({name})" for name in re.findall(r'#define (\w+) "', text)]
    lines += [f"TYPE({name})" for name in re.findall(r"typedef [^;{]*\(\*(\w+)\)", text)]
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\} \1;", text, re.S):
        lines += [f"SIZE({name})"] if not name.endswith("_table") else []  # these grow
        fields = re.findall(r"\(\*(\w+)\)\(|(\w+)(?:\[\d+\])?;", body)
        lines += [f"FIELD({name}, {function or data})" for function, data in fields]
    lines.append("NUMBER(TORCHWICK_TABLE_VERSION)")
    includes = "".join(f'#include "{header}"\n' for header in headers)
    write("print.cpp", f"{includes}{PRINTER}\nint main() {{ {' '.join(lines)} }}")
    subprocess.run([GXX, f"-I{root}/include", "print.cpp", "-o", "print"], check=True)
    printed = subprocess.check_output(["./print"], text=True)
    return dict(line.split("\t") for line in printed.splitlines())


def pinned(newest=None):
    rows = [line.split("\t") for line in PINNED.read_text().splitlines() if line[0] != "#"]
    rows = [row for row in rows if newest is None or int(row[0]) <= newest]
    version = max(int(row[0]) for row in rows)
    return {name: value for _, name, value in rows} | {"TORCHWICK_TABLE_VERSION": str(version)}


def test_the_header_has_the_pinned_layout_and_nothing_else():
    assert layout_of(ROOT) == pinned()


def test_what_is_pinned_for_table_2_is_what_was_released():
    assert layout_of(check_out(RELEASE, "release", HEADERS)) == pinned(2)
