"""The command check."""

from __future__ import annotations

import argparse
import json
import os
import tempfile
from pathlib import Path

from torchwick._reporter import print_escaped

_ONLY_FOR_FILES = ("include", "cflags", "cuda_flags")


def _check(options: argparse.Namespace) -> int:
    from torchwick._check.report import check, report_lines
    from torchwick._check.subjects import files_subject, project_subjects

    is_project = any(map(os.path.isdir, options.paths))
    if is_project and len(options.paths) > 1:
        raise ValueError("check takes one project's folder, or source files")
    for name in _ONLY_FOR_FILES:
        if is_project and getattr(options, name):
            raise ValueError(f"--{name.replace('_', '-')} goes with files; a project has its own")
    base = Path(options.paths[0] if is_project else "").resolve()
    with tempfile.TemporaryDirectory(prefix="torchwick-") as work:
        if is_project:
            subjects = project_subjects(base, Path(work).resolve())
        else:
            flags = {"cflags": options.cflags, "cuda_flags": options.cuda_flags}
            subjects = [files_subject(options.paths, include_paths=options.include, **flags)]
        for subject in subjects if options.arch else ():
            subject.request.arch = options.arch
        report = check(subjects, options.depth, options.only, base, options.verbose)
    lines = [json.dumps(report, indent=2)] if options.json else report_lines(report, options.all)
    print_escaped("\n".join(lines))
    return 1 if report["obstacles"] else 0


def add_check_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    check = commands.add_parser("check", help="list all that keeps source from building lean")
    check.set_defaults(handler=_check)
    check.add_argument(
        "paths", nargs="+", metavar="PATH", help="a project's folder, or an extension's files"
    )
    check.add_argument(
        "--depth",
        choices=("scan", "host", "device"),
        default="host",
        help="compile nothing; parse the host's side (the default); or device code too",
    )
    check.add_argument(
        "--only", action="append", default=[], metavar="GLOB", help="check just these sources"
    )
    check.add_argument("--arch", metavar="LIST", help="GPUs, in place of the project's")
    check.add_argument(
        "-I", "--include", action="append", metavar="FOLDER", help="search for headers"
    )
    check.add_argument("--cflags", action="append", metavar="FLAGS", help="for the C++ compiler")
    check.add_argument("--cuda-flags", action="append", metavar="FLAGS", help="for nvcc or hipcc")
    check.add_argument("--all", action="store_true", help="show every place of each obstacle")
    check.add_argument("--json", action="store_true", help="print the report as JSON")
    check.add_argument("-v", "--verbose", action="store_true", help="show the commands")
