"""An audit's report as lines for people."""

from __future__ import annotations

from collections.abc import Iterator

from torchwick._audit.report import Report

_TORCH_ABIS = {"lean": "lean", "stable": "stable ABI only", "unstable": "C++ ABI, not stable"}
_RUNTIMES = {
    "torchwick": "that of an installed torchwick",
    "carried": "its package's own",
    "embedded": "embedded",
}
_MOST_SYMBOLS = 3


def printable(text: str) -> str:
    """Names come from files, and must not move the cursor or break the encoder."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def finding_lines(finding: Report, indent: str = "", label: str = "") -> Iterator[str]:
    lines = [f"{label or finding['level']}: {finding['message']}"]
    lines += [f"  {line}" for line in finding["evidence"]]
    lines += [f"  fix: {finding['fix']}"] if finding["fix"] else []
    return (indent + printable(line) for line in lines)


def _torch_need(binary: Report) -> str:
    torch = binary["torch"]
    if torch["abi"] == "none":
        return "not needed"
    releases = torch["summary"] or "no release in the history"
    if torch["built_for"]:
        releases = f"built for {torch['built_for']}"
    elif torch["abi"] == "unstable":
        releases = f"its symbols are in {releases}"
    return f"{_TORCH_ABIS[torch['abi']]}; {releases}"


def _glibc_need(system: Report) -> str:
    symbols = [name.rpartition(" (")[0] for name in system["glibc_symbols"]]
    more = ", ..." if len(symbols) > _MOST_SYMBOLS else ""
    return f"{system['glibc']}, for {', '.join(symbols[:_MOST_SYMBOLS])}{more}"


def _need_rows(binary: Report) -> dict[str, object]:
    system, gpu = binary["system"], binary["gpu"]
    names = [("GLIBCXX_", system["glibcxx"]), ("CXXABI_", system["cxxabi"])]
    return {
        "platform": binary["platform"],
        "torch": _torch_need(binary),
        "operators": ", ".join(binary["torch"]["operators"]),
        "runtime": binary["runtime"] and _RUNTIMES[binary["runtime"]["source"]],
        "accelerator": binary["accelerator"],
        "string ABI": binary["string_abi"],
        "pybind11": binary["pybind11"] and f"internals version {binary['pybind11']}",
        "Python": binary["python"]["summary"],
        "glibc": system["glibc"] and _glibc_need(system),
        "libstdc++": ", ".join(prefix + version for prefix, version in names if version),
        "CUDA major": gpu["cuda_major"],
        "GPU code": ", ".join(gpu["targets"]) + (f" (PTX {gpu['ptx']})" if gpu["ptx"] else ""),
        "GPUs": "; ".join(gpu["runs_on"]),
        "on demand": gpu["on_demand"] and f"with torchwick and CUDA {gpu['on_demand']}'s nvcc",
        "driver": gpu["driver"] and f"{gpu['driver']} or newer",
        "also links": ", ".join(binary["outside_libraries"]),
    }


def _heading(name: str, part: Report) -> str:
    return printable(name) + (f": {part['verdict']}" if part["verdict"] else "")


def _is_background(binary: Report) -> bool:
    """Such as a bundled libpng."""
    is_plain = binary["torch"]["abi"] == binary["python"]["abi"] == "none"
    return is_plain and not binary["accelerator"] and not binary["findings"]


def _binary_lines(binary: Report, indent: str) -> Iterator[str]:
    for name, value in _need_rows(binary).items():
        if value:
            yield printable(f"{indent}{name:<12} {value}")
    for finding in binary["findings"]:
        yield from finding_lines(finding, indent)


def package_lines(package: Report) -> Iterator[str]:
    binaries = package["binaries"]
    yield _heading(package["target"], package)
    if package["kind"] == "library":
        yield from _binary_lines(binaries[0], "  ")
    else:
        shown = [binary for binary in binaries if not _is_background(binary)] or binaries
        for binary in shown:
            yield "  " + _heading(binary["path"], binary)
            yield from _binary_lines(binary, "    ")
        if len(shown) < len(binaries):
            yield f"  and {len(binaries) - len(shown)} more without torch, Python or GPU code"
        if not binaries and not package["findings"]:
            yield "  no binaries"
    for finding in package["findings"]:
        yield from finding_lines(finding, "  ")
    for claim in package["claims"]:
        yield from finding_lines(claim, "  ", "false claim" if claim["level"] == "fault" else "")
