"""`torchwick fetch`: names rule most wheels out, and an audit of the best one has the last word."""

from __future__ import annotations

import csv
import os
import platform
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from email.parser import BytesHeaderParser
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import sys_tags
from packaging.utils import BuildTag, canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from torchwick import _core
from torchwick._audit.report import audit
from torchwick._audit.report_text import printable
from torchwick._environment import ABI_FLAGS, torch_root
from torchwick._paths import to_engine
from torchwick._reporter import say
from torchwick._wheels.archive import digest_of, record_hash
from torchwick._wheels.index import Folder, Index, Link, source_at

_PYTHON = "{}.{}".format(*sys.version_info) + ("t" if "t" in ABI_FLAGS else "")


@dataclass
class _Candidate:
    link: Link
    version: Version
    build: BuildTag
    fit: list[int]
    """How well its local version suits the machine; the least is the best."""
    tag_rank: int
    objection: str

    def preference(self, wanted: Requirement) -> tuple[object, ...]:
        """The greatest is the best. But for the fit, this is the order that pip has."""
        return (
            self.link.yanked is None,
            not self.version.is_prerelease or bool(wanted.specifier.prereleases),
            Version(self.version.public),
            [-number for number in self.fit],
            self.version,
            -self.tag_rank,
            self.build,
        )


def _admits_this_python(requirement: str) -> bool:
    try:
        return SpecifierSet(requirement).contains(platform.python_version(), prereleases=True)
    except InvalidSpecifier:  # installers pass over it too
        return True


def _yank_text(link: Link) -> str:
    return "it has been yanked" + (f" ({link.yanked})" if link.yanked else "")


def _candidates(
    links: list[Link], wanted: Requirement, place: _core.Destination
) -> Iterator[_Candidate]:
    order = {tag: number for number, tag in enumerate(sys_tags())}
    is_pinned = any(
        each.operator in ("==", "===") and not each.version.endswith(".*")
        for each in wanted.specifier
    )
    for link in links:
        try:
            name, version, build, tags = parse_wheel_filename(link.name)
        except ValueError:
            continue
        if name != canonicalize_name(wanted.name) or os.sep in link.name:
            continue
        objections, rank = _core.judge_fit(str(version), place)
        tag_ranks = [order[tag] for tag in tags if tag in order]
        if not tag_ranks:
            here = f"Python {_PYTHON} on {next(iter(order)).platform}"
            objections = [f"it is tagged {min(map(str, tags))}, and this is {here}"]
        elif not wanted.specifier.contains(version, prereleases=True):
            objections = [f"it is not {wanted.specifier}"]
        elif link.yanked is not None and not is_pinned:
            objections = [_yank_text(link)]
        elif not _admits_this_python(link.requires_python):
            objections = [f"it requires Python {link.requires_python}"]
        yield _Candidate(
            link, version, build, rank, min(tag_ranks, default=0), "; ".join(objections)
        )


def _check_record(wheel: Path) -> None:
    try:
        with zipfile.ZipFile(wheel) as archive:
            (record,) = (n for n in archive.namelist() if n.split("/")[1:] == ["RECORD"])
            rows = filter(None, csv.reader(archive.read(record).decode().splitlines()))
            hashes = {name: stated for name, stated, _ in rows}
            for name in archive.namelist():
                if name not in hashes and not name.endswith("/") and not name.startswith(record):
                    raise ValueError(f"{name} is not in its RECORD")
            for name, stated in hashes.items():
                with archive.open(name) as member:
                    if stated and record_hash(member, stated.partition("=")[0]) != stated:
                        raise ValueError(f"{name} does not have the hash in its RECORD")
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
        raise RuntimeError(f"{wheel.name} is damaged: {printable(str(error))}") from None


def _download(source: Folder | Index, link: Link, target: Path) -> None:
    algorithm, stated = link.hash or ("sha256", "")
    source.copy(link, target)
    with open(target, "rb") as copy:
        actual = digest_of(copy, algorithm).hex()
    if not stated:
        _check_record(target)
        say(f"{source.name} gives no hash for {link.name}, so only its own RECORD was checked")
    elif actual != stated:
        raise RuntimeError(
            f"{link.name} has the {algorithm} {actual}, and {source.name} says "
            f"{printable(stated)}, so it is not kept"
        )


def _objection_from_metadata(wheel: Path) -> str:
    """What an installer would refuse, and an index need not show."""
    with zipfile.ZipFile(wheel) as archive:
        headers = {
            name.partition("/")[2]: BytesHeaderParser().parsebytes(archive.read(name))
            for name in archive.namelist()
            if re.fullmatch(r"[^/]+\.dist-info/(METADATA|WHEEL)", name)
        }
    if "WHEEL" not in headers:
        return "it has no WHEEL file"
    metadata, about = headers["METADATA"], headers["WHEEL"]
    if not _admits_this_python(python := str(metadata["Requires-Python"] or "")):
        return f"it requires Python {python}"
    version = str(about["Wheel-Version"] or "1").strip()
    return (
        ""
        if version.partition(".")[0] == "1"
        else f"it is in version {version} of the wheel format"
    )


def _audit(wheel: Path, gpus: list[str], torch: str, driver: str) -> tuple[str, list[str]]:
    """Gives what rules the wheel out, if anything does, and otherwise what is left in doubt."""
    asked: dict[str, Any] = {"torch": torch or None, "driver": driver or None}
    asked |= {"python": _PYTHON, "glibc": platform.libc_ver()[1] or None}
    doubts: dict[str, None] = {}
    for gpu in gpus or [""]:
        (package,) = audit(wheel, gpu=gpu or None, **asked)["packages"]
        findings = [each for part in (package, *package["binaries"]) for each in part["findings"]]
        for finding in [*findings, *package["claims"]]:
            is_fatal = finding["level"] == "fault" and package["verdict"] == "incompatible"
            if is_fatal or finding["code"] in ("other-torch", "claim-name"):
                return str(finding["message"]), []
        doubts |= {each["message"]: None for each in findings if each["level"] == "doubt"}
    return _objection_from_metadata(wheel), list(doubts)


def _source_advice(links: list[Link], wanted: Requirement) -> str:
    found = {}
    for link in links:
        try:
            name, version = parse_sdist_filename(link.name)
        except ValueError:
            continue
        is_usable = link.yanked is None and _admits_this_python(link.requires_python)
        if is_usable and name == canonicalize_name(wanted.name) and version in wanted.specifier:
            found[version] = link.name
    if not found:
        return "there is no sdist there either, so get the source from the project"
    return f"`torchwick run -m pip install` builds {printable(found[max(found)])}"


def fetch(requirement: str, origin: str, folder: Path, torch: str, gpu: str, driver: str) -> Path:
    """`torch`, `gpu` and `driver` stand for this machine's if they are empty."""
    wanted, source = Requirement(requirement), source_at(origin)
    if wanted.url:
        raise ValueError(f"{wanted.name} is named with an address; give its place with --from")
    place = _core.find_destination(to_engine(torch_root()), torch, gpu, driver)
    links = source.links(canonicalize_name(wanted.name))
    candidates = list(_candidates(links, wanted, place))
    candidates.sort(key=lambda each: each.preference(wanted), reverse=True)
    chosen = None
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".torchwick-") as work:
        for candidate in candidates:
            if not candidate.objection and chosen is None:
                _download(source, candidate.link, draft := Path(work, candidate.link.name))
                candidate.objection, doubts = _audit(
                    draft, place.gpus, torch or torch_root(), driver or place.driver
                )
                if not candidate.objection:
                    chosen = candidate
                    draft.replace(folder / draft.name)
    for other in candidates:
        if (
            chosen
            and other.version.public != chosen.version.public
            and other.version < chosen.version
        ):
            continue
        if other is not chosen:
            lesser = "another fits better" if other.link.yanked is None else _yank_text(other.link)
            say(printable(f"not {other.link.name}: {other.objection or lesser}"))
    if chosen is None:
        raise RuntimeError(
            f"{source.name} has no wheel of {wanted} that fits this machine, so a source build is "
            f"needed; {_source_advice(links, wanted)}"
        )
    if chosen.link.yanked is not None:
        say(
            printable(f"{chosen.link.name} is the version asked for, but {_yank_text(chosen.link)}")
        )
    for doubt in doubts:
        say(printable(f"{chosen.link.name} is unverified: {doubt}"))
    return folder / chosen.link.name
