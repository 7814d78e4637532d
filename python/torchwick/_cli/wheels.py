"""The commands matrix and fetch, and build with --wheel."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from torchwick._audit.report import SCHEMA_VERSION

_AXES = {
    "python": "such as 3.10,3.14t",
    "torch": "such as 2.10,2.11",
    "cuda": "such as 12.8,13.0, or none",
    "arch": "such as 80,90",
}
_ONLY_FOR_FILES = (
    "name",
    "include",
    "cflags",
    "cuda_flags",
    "sycl_flags",
    "ldflags",
    "torch_target",
    "force",
    "embed_runtime",
)


def build_wheel(options: argparse.Namespace) -> None:
    from torchwick._cli.release import build_release

    for name in _ONLY_FOR_FILES:
        if getattr(options, name):
            raise ValueError(f"--{name.replace('_', '-')} does not go with --wheel")
    if len(options.files) > 1 or not all(Path(path).is_dir() for path in options.files):
        raise ValueError("--wheel takes one project's folder")
    if options.arch is not None and not options.arch.strip():
        raise ValueError("--arch is empty; name an architecture, or leave it out")
    variables = {
        "TORCHWICK_ARCH": options.arch,
        "TORCHWICK_HEADERS": None if options.headers == "auto" else options.headers,
        "TORCHWICK_DEVICE_CODE": options.device_code,
        "TORCHWICK_EXECUTOR": options.executor,
        "TORCHWICK_VERBOSE": "1" if options.verbose else None,
    }
    root = Path(*options.files)
    folder = Path(options.output) if options.output else root / "dist"
    settings = {name: value for name, value in variables.items() if value}
    print(build_release(root, folder, settings, labelled=not options.pypi))


def _matrix(options: argparse.Namespace) -> None:
    from torchwick._wheels import matrix, workflow

    if not Path(options.project).is_dir():
        raise ValueError(f"{options.project} is not a project's folder")
    stated = {
        axis: " ".join(getattr(options, name) or ()).replace(",", " ").replace(";", " ").split()
        for axis, name in zip(matrix.AXES, _AXES, strict=True)
    }
    plan = matrix.plan(Path(options.project), stated, options.kind, each_arch=options.each_arch)
    if not plan["builds"]:
        raise ValueError("no build is possible: " + "; ".join(plan["left_out"]))
    if options.format == "json":
        print(json.dumps({"schema_version": SCHEMA_VERSION, **plan}, indent=2))
    elif options.format == "github":
        sys.stdout.write(workflow.workflow(plan))
    else:
        print("\n".join(matrix.table_lines(plan)))


def _fetch(options: argparse.Namespace) -> None:
    from torchwick._wheels.fetch import fetch

    machine = (options.torch, options.gpu, options.driver)
    print(fetch(options.requirement, options.origin, Path(options.output), *machine))


def add_wheel_commands(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    matrix = commands.add_parser("matrix", help="list the fewest builds that cover a release")
    matrix.set_defaults(handler=_matrix)
    matrix.add_argument("project", nargs="?", default=".", metavar="PROJECT")
    for name, example in _AXES.items():
        matrix.add_argument(f"--{name}", action="append", metavar="LIST", help=example)
    matrix.add_argument(
        "--kind",
        choices=("lean", "stable", "abi3", "full"),
        help="of binary (default: what [tool.torchwick] leads to, or else lean)",
    )
    matrix.add_argument("--each-arch", action="store_true", help="a wheel for each architecture")
    matrix.add_argument("--format", choices=("table", "json", "github"), default="table")
    matrix.add_argument("--json", dest="format", action="store_const", const="json")

    fetch = commands.add_parser("fetch", help="get the wheel that fits this machine")
    fetch.set_defaults(handler=_fetch)
    fetch.add_argument("requirement", metavar="NAME", help="such as pkg, or pkg==1.2")
    fetch.add_argument(
        "--from", dest="origin", required=True, metavar="PLACE", help="a folder or a simple index"
    )
    fetch.add_argument("-o", "--output", default=".", metavar="FOLDER")
    for name, example in {"torch": "2.11.0+cu130", "gpu": "9.0", "driver": "580"}.items():
        fetch.add_argument(
            f"--{name}",
            default="",
            metavar="VERSION",
            help=f"in place of this machine's: {example}",
        )
