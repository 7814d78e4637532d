"""Lists and opens a project's files in a folder, or on a simple index (PEP 503 and PEP 691)."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import urllib.error
import urllib.request
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

_JSON = "application/vnd.pypi.simple.v1+json"
_STRONG_HASHES = ("sha256", "sha384", "sha512")
_TIMEOUT = 60


@dataclass(frozen=True)
class Link:
    name: str
    place: str
    hash: tuple[str, str] | None = None
    requires_python: str = ""
    is_yanked: bool = False


def _strongest(hashes: dict[str, str]) -> tuple[str, str] | None:
    usable = [name for name in (*_STRONG_HASHES, *hashes) if name in hashlib.algorithms_guaranteed]
    return next(((name, hashes[name].lower()) for name in usable if name in hashes), None)


class Folder:
    def __init__(self, path: str) -> None:
        self.name = path

    def links(self, project: str) -> list[Link]:
        """Hashes are those in a SHA256SUMS file, as sha256sum writes it."""
        sums = Path(self.name, "SHA256SUMS")
        lines = sums.read_text("utf-8-sig", "replace").splitlines() if sums.exists() else []
        pairs = (line.split(None, 1) for line in lines if len(line.split()) > 1)
        hashes = {os.path.basename(name.strip("* ")): digest.lower() for digest, name in pairs}
        return [
            Link(unquote(name), os.path.join(self.name, name), _strongest(known))
            for name in sorted(os.listdir(self.name))
            for known in [{"sha256": hashes[name]} if name in hashes else {}]
        ]

    def open(self, link: Link) -> IO[bytes]:
        return open(link.place, "rb")


class _Anchors(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.found: list[dict[str, Any]] = []
        self.base = ""
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        if tag == "base":
            self.base = values.get("href") or ""
        elif tag == "a" and values.get("href"):
            url, fragment = urldefrag(urljoin(self.base, values["href"]))
            algorithm, _, digest = fragment.partition("=")
            self.found.append(
                {
                    "filename": unquote(urlsplit(url).path.rpartition("/")[2]),
                    "url": url,
                    "hashes": {algorithm: digest},
                    "requires-python": values.get("data-requires-python"),
                    "yanked": "data-yanked" in values,
                }
            )


class Index:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self._login, _, host = parts.netloc.rpartition("@")
        self._origin = (parts.scheme, host)
        self.name = parts._replace(netloc=host).geturl()

    def _get(self, url: str, accept: str) -> Any:
        if urlsplit(url).scheme not in ("http", "https"):
            raise ValueError(f"{self.name} links to {url}, which is not a web address")
        request = urllib.request.Request(url, headers={"Accept": accept})
        if self._login and urlsplit(url)[:2] == self._origin:
            login = unquote(self._login if ":" in self._login else f"{self._login}:")
            token = base64.b64encode(login.encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {token}")
        try:
            return urllib.request.urlopen(request, timeout=_TIMEOUT)
        except urllib.error.HTTPError as error:
            kind = FileNotFoundError if error.code == 404 else OSError
            raise kind(f"{url} answers {error.code} {error.reason}") from None
        except urllib.error.URLError as error:
            raise OSError(f"{url} cannot be reached: {error.reason}") from None

    def links(self, project: str) -> list[Link]:
        try:
            response = self._get(f"{self.name.rstrip('/')}/{project}/", f"{_JSON}, text/html;q=0.5")
        except FileNotFoundError:
            return []
        with response:
            page = response.read().decode("utf-8", "replace")
        try:
            is_json = response.headers.get_content_type() == _JSON
            return [
                Link(
                    file["filename"],
                    urljoin(response.url, file["url"]),
                    _strongest(file.get("hashes") or {}),
                    file.get("requires-python") or "",
                    bool(file.get("yanked")),
                )
                for file in (json.loads(page)["files"] if is_json else _Anchors(page).found)
            ]
        except (KeyError, TypeError, AttributeError, ValueError):
            raise ValueError(f"{response.url} is not a page of a simple index") from None

    def open(self, link: Link) -> IO[bytes]:
        stream: IO[bytes] = self._get(link.place, "*/*")
        return stream


def source_at(place: str) -> Folder | Index:
    if place.startswith(("http://", "https://")):
        return Index(place)
    path = unquote(urlsplit(place).path) if place.startswith("file://") else place
    if not os.path.isdir(path):
        raise ValueError(f"{place} is not a folder, or the web address of a simple index")
    return Folder(path)
