"""Writes the table of MSVC's symbols for the functions that the runtime takes from torch.

Give it the `lib` folders of the oldest and the newest torch for Windows. It needs c++filt, clang++,
llvm-nm, llvm-readobj and llvm-undname.

Functions are matched by name and parameters.
"""

from __future__ import annotations

import argparse
import itertools
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

RUNTIME = Path(__file__).parents[1] / "src/runtime"
STRING = "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
HEADING = """\
// Written by tools/update_msvc_symbols.py. A row has an Itanium symbol, letters, and MSVC's symbol.
// The letters are `m` for a method, which takes an object, and `c` if its result is a class.
#pragma once

#include <string_view>

constexpr std::string_view kMsvcSymbols = R"(
"""
SPELLINGS = [
    (r"\b(class|struct|enum|__cdecl) |\[abi:cxx11\]|__cxx11::|__exception_ptr::| ", ""),
    (r"__int64", "long"),
    (r"std::ostream", "std::basic_ostream<char,std::char_traits<char>>"),
    (r"std::type_info", "type_info"),
    (r"\(void\)", "()"),
    (r",0>\(", ">("),
]


# PyPI's torch for Windows has no CUDA, so clang is asked for these symbols. A symbol spells
# out its whole signature, so a mistake here can only keep a function from being found.
CUDA_FUNCTIONS = """
using int8_t = signed char; using uint64_t = unsigned long long;
namespace std { template <class, class> struct pair {}; }
struct CUstream_st; struct cublasContext; struct cublasLtContext; struct cusparseContext;
struct cudnnContext; enum cublasStatus_t {};
namespace c10::cuda {
class CUDAErrorLogCapture;
class CUDAStream { public: CUstream_st* stream() const; void synchronize() const; };
CUstream_st* CUDAStream::stream() const {}
void CUDAStream::synchronize() const {}
int8_t current_device() {}
void set_device(int8_t, bool) {}
int8_t ExchangeDevice(int8_t) {}
CUDAStream getCurrentCUDAStream(int8_t) {}
CUDAStream getDefaultCUDAStream(int8_t) {}
CUDAStream getStreamFromPool(bool, int8_t) {}
CUDAStream getStreamFromExternal(CUstream_st*, int8_t) {}
void setCurrentCUDAStream(CUDAStream) {}
void c10_cuda_check_implementation(int, const char*, const char*, unsigned, bool) {}
void c10_cuda_check_implementation(int, const char*, const char*, unsigned, bool,
                                   CUDAErrorLogCapture*) {}
}
enum cudaError {};
namespace c10::cuda { cudaError MaybeSetDevice(int8_t) {} }
namespace at {
struct Generator {}; struct PhiloxCudaState {};
struct CUDAGeneratorImpl {
  virtual uint64_t current_seed() const; virtual void set_current_seed(uint64_t);
  virtual uint64_t get_offset() const; virtual void set_offset(uint64_t);
  PhiloxCudaState philox_cuda_state(uint64_t);
  std::pair<uint64_t, uint64_t> philox_engine_inputs(uint64_t);
};
uint64_t CUDAGeneratorImpl::current_seed() const {}
void CUDAGeneratorImpl::set_current_seed(uint64_t) {}
uint64_t CUDAGeneratorImpl::get_offset() const {}
void CUDAGeneratorImpl::set_offset(uint64_t) {}
PhiloxCudaState CUDAGeneratorImpl::philox_cuda_state(uint64_t) {}
std::pair<uint64_t, uint64_t> CUDAGeneratorImpl::philox_engine_inputs(uint64_t) {}
namespace native { cudnnContext* getCudnnHandle() {} }
namespace cuda {
cublasContext* getCurrentCUDABlasHandle() {}
cublasContext* getCurrentCUDABlasHandle(bool) {}
cublasLtContext* getCurrentCUDABlasLtHandle() {}
cusparseContext* getCurrentCUDASparseHandle() {}
namespace blas { const char* _cublasGetErrorEnum(cublasStatus_t) {} }
namespace detail {
const Generator& getDefaultCUDAGenerator(int8_t) {}
Generator createCUDAGenerator(int8_t) {}
}}}
"""


def output_of(command: list[str], lines: Iterable[str] = ()) -> list[str]:
    done = subprocess.run(command, input="\n".join(lines), text=True, capture_output=True)
    return done.stdout.splitlines()


def wanted_symbols() -> list[str]:
    texts = {path.name: path.read_text() for path in sorted(RUNTIME.glob("libtorch/*"))}
    joined = re.sub(
        r'"\s+"', "", "".join(texts.values()).replace("TORCHWICK_STRING", f'"{STRING}"')
    )
    symbols = re.findall(r'"(_Z\w+|FLAGS_\w+)"', joined)
    # The runtime puts these together.
    types = re.findall(r'"(\w+)"', texts["dtypes.cpp"].split("kMangledTypes")[1].split("}();")[0])
    for start, end in re.findall(r'PerDtype \w+\("(\w+)", "(\w+)"', texts["dtypes.cpp"]):
        symbols += [start + each + end for each in types]
    for name in re.findall(r'\{"(\w+Error)", TW_', texts["exceptions.cpp"]):
        symbols.append(f"_ZTVN3c10{len(name)}{name}E")
    for name in ("Defined", "Contiguous", "SameGPU", "SameType", "SameSize", "SameNumel"):
        symbols.append(f"_ZN2at{len(name) + 8}checkAll{name}EPKcN3c108ArrayRefINS_9TensorArgEEE")
    return sorted(set(symbols))


def outside_brackets(text: str) -> str:
    """With every character between angle brackets replaced, so that positions stay."""
    depth, letters = 0, []
    for letter in text.replace("operator<<", "operator__"):
        depth -= letter == ">"
        letters.append("_" if depth else letter)
        depth += letter == "<"
    return "".join(letters)


def parts_of(declaration: str) -> tuple[str, str]:
    """What comes before the name, and the name with its parameters in one spelling."""
    if table := re.fullmatch(r"vtable for (.*)|const (.*)::`vftable'", declaration):
        return "", f"vtable {table[1] or table[2]}"
    plain = outside_brackets(declaration)
    start = plain.split("(")[0].rfind(" ") + 1
    signature = declaration[start : plain.rfind(")") + 1 or None]
    for pattern, replacement in SPELLINGS:
        signature = re.sub(pattern, replacement, signature)
    return plain[:start], signature


def exports_in(folder: Path) -> list[str]:
    libraries = [*folder.glob("c10*.dll"), *folder.glob("torch_*.dll")]
    listing = output_of(["llvm-readobj", "--coff-exports", *map(str, libraries)])
    return [line[8:] for line in listing if line.startswith("  Name: ?")]


def cuda_symbols() -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        compiler = ["clang++", "--target=x86_64-pc-windows-msvc", "-std=c++17", "-w", "-xc++"]
        output_of([*compiler, "-c", "-", "-o", f"{folder}/cuda.obj"], [CUDA_FUNCTIONS])
        return output_of(["llvm-nm", "--just-symbol-name", f"{folder}/cuda.obj"])


def msvc_functions(symbols: list[str]) -> Iterator[tuple[str, str]]:
    """Each one's signature, and the rest of its row."""
    lines = output_of(["llvm-undname"], symbols)
    for symbol, declaration in itertools.pairwise(lines):
        if symbol.startswith("?") and declaration:
            before, signature = parts_of(declaration)
            is_method = re.match(r"(public|protected|private): (?!static)", before)
            gives_class = re.search(r"\b(class|struct) [^*&]*__cdecl", before)
            yield signature, f"{'m' * bool(is_method) + 'c' * bool(gives_class) or '-'}\t{symbol}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    rests = defaultdict(set)
    for exports in (*map(exports_in, parser.parse_args().folders), cuda_symbols()):
        for signature, rest in msvc_functions(exports):
            rests[signature].add(rest)
    symbols, rows = wanted_symbols(), []
    for symbol, declaration in zip(symbols, output_of(["c++filt"], symbols), strict=True):
        found = sorted(rests[parts_of(declaration)[1]])
        rows += [f"{symbol}\t{rest}\n" for rest in found]
        if not found and "(" in declaration:
            print("not found:", declaration)
    (RUNTIME / "torch_abi/msvc_symbols.h").write_text(HEADING + "".join(rows) + ')";\n')


if __name__ == "__main__":
    main()
