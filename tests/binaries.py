"""Small binaries and wheels for the auditor, made by real compilers and linkers."""

import json
import struct
import subprocess
import zipfile
import zlib
from pathlib import Path

KERNEL = "__global__ void kernel(float* x) { x[threadIdx.x] *= 2; }\nvoid go(float* x) { kernel<<<1, 1>>>(x); }\n"


def run(*words):
    subprocess.run(list(map(str, words)), check=True)


def _source(path, imports, exports, weak=(), text=""):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [text]
    for i, name in enumerate([*imports, *weak]):
        attribute = "__attribute__((weak))" if name in weak else ""
        lines.append(f"{attribute} void in{i}(void) __asm__({json.dumps(name)});")
        lines.append(f"void* use{i} = in{i};")
    for i, name in enumerate(exports):
        lines.append(f"void out{i}(void) __asm__({json.dumps(name)}); void out{i}(void) {{}}")
    source = path.with_name(path.name + ".c")
    source.write_text("\n".join(lines) + "\n")
    return path, source


def library(path, imports=(), exports=(), links=(), weak=(), text="", flags=(), machine=None):
    """An ELF library. Each of `links` is a file, or a name for which an empty stub is made."""
    path, source = _source(path, imports, exports, weak, text)
    files = [
        link if isinstance(link, Path) else library(f"stubs/{machine}/{link}", machine=machine)
        for link in links
    ]
    compiler = ["clang", f"--target={machine}-linux-gnu", "-fuse-ld=lld", "-nostdlib"]
    run(
        *(compiler if machine else ["gcc"]),
        *["-w", "-shared", "-fPIC", "-o", path, source, f"-Wl,-soname,{path.name}"],
        *["-Wl,--no-as-needed", *files, *flags],
    )
    source.unlink()
    return path


def versioned(name, symbols):
    """A stub of a system library, from a dict of each symbol's version."""
    script = Path(f"{name}.map").absolute()
    script.write_text("".join(f"{version} {{ {symbol}; }};" for symbol, version in symbols.items()))
    flags = [f"-Wl,--version-script={script}", "-nostdlib"]
    return library(f"versioned/{name}", exports=list(symbols), flags=flags)


def dll(path, imports=None, exports=(), delayed=()):
    """A Windows library. `imports` gives the symbols that come from each DLL."""
    imports = imports or {}
    names = [name for names in imports.values() for name in names]
    path, source = _source(path, names, [*exports, "__delayLoadHelper2"])
    run("clang", "--target=x86_64-pc-windows-msvc", "-w", "-c", source, "-o", "dll.obj")
    source.unlink()
    for name, symbols in imports.items():
        Path("in.def").write_text(f"LIBRARY {name}\nEXPORTS\n" + "\n".join(symbols))
        run("lld-link", "/machine:x64", "/def:in.def", f"/out:{name}.lib")
    run(
        *["lld-link", "/dll", "/noentry", "/implib:own.lib", f"/out:{path}", "dll.obj"],
        *[f"{name}.lib" for name in imports],
        *[f"/export:{name}" for name in exports],
        *[f"/delayload:{name}" for name in delayed],
    )
    return path


def with_section(path, section, content, **options):
    data = Path(f"{Path(path).name}.data").absolute()
    data.write_bytes(content)
    code = f'.section {section},"a"\n.balign 4096\n.incbin "{data}"\n.text'
    return library(path, text=f"__asm__({json.dumps(code)});", **options)


def fatbin(nvcc, *codes, flags=()):
    """For codes such as sm_90a, and compute_80 for PTX."""
    Path("kernel.cu").write_text(KERNEL)
    targets = [f"-gencode=arch=compute_{code.partition('_')[2]},code={code}" for code in codes]
    run(nvcc, "-fatbin", *targets, *flags, "kernel.cu", "-o", "kernel.fatbin")
    return Path("kernel.fatbin").read_bytes()


def offload_bundle(*targets, compressed=False):
    """Laid out as in clang's ClangOffloadBundler documentation."""
    names = ["host-x86_64-unknown-linux--", *(f"hipv4-amdgcn-amd-amdhsa--{t}" for t in targets)]
    index = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(names))
    for i, name in enumerate(names):
        index += struct.pack("<3Q", 1024, 16 if i else 0, len(name)) + name.encode()
    plain = index.ljust(1040, b"\0")
    if not compressed:
        return plain
    packed = zlib.compress(plain)
    return b"CCOB" + struct.pack("<HHIIQ", 2, 0, 24 + len(packed), len(plain), 0) + packed


def wheel(file_name, *members, requires=("torch",), version=None, python=None, **options):
    """Each member is a path, which goes in `pkg/`, or a name and its content."""
    name, own_version, tag = Path(file_name).stem.split("-", 2)
    version = version or own_version
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Python: {python}"] if python else []
    lines += [f"Requires-Dist: {requirement}" for requirement in requires]
    folder = f"{name}-{version}.dist-info"
    path = Path(file_name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", **{"compression": zipfile.ZIP_DEFLATED} | options) as archive:
        for member in members:
            is_path = isinstance(member, Path)
            archive.writestr(*((f"pkg/{member.name}", member.read_bytes()) if is_path else member))
        archive.writestr(f"{folder}/METADATA", "\n".join(lines) + "\n")
        archive.writestr(f"{folder}/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}\n")
        record = [*archive.namelist(), f"{folder}/RECORD"]
        archive.writestr(record[-1], "".join(f"{file},,\n" for file in record))
    return path


def torch_folder(version, libraries, cuda=None):
    """A torch whose libraries export the given symbols. Gives the folder to put on sys.path."""
    root = Path(f"torch-{version}").absolute()
    for name, exports in libraries.items():
        library(root / "torch/lib" / name, exports=exports)
    (root / "torch/__init__.py").write_text("raise SystemExit('torch must not be imported')")
    (root / "torch/version.py").write_text(f"__version__ = {version!r}\ncuda = {cuda!r}\n")
    return root
