"""The command build with --batch."""

from __future__ import annotations

import argparse
import collections
import contextlib
import json
import os
import queue
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any, BinaryIO

from torchwick._audit.report import SCHEMA_VERSION
from torchwick._batch import PAUSE, build_many
from torchwick._reporter import say

# Each gives the value for lines that have none.
_DEFAULTS = {
    "arch": "arch",
    "cflags": "extra_cflags",
    "cuda_flags": "extra_cuda_cflags",
    "device_code": "device_code",
    "embed_runtime": "embed_runtime",
    "force": "force",
    "headers": "headers",
    "include": "extra_include_paths",
    "ldflags": "extra_ldflags",
    "sycl_flags": "extra_sycl_cflags",
    "torch_target": "torch_target",
}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in collections.Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"it has {key!r} twice")
    return dict(pairs)


def _spec_in(line: bytes, defaults: dict[str, Any]) -> Any:
    """A line that cannot be read gives its error, which then becomes its result."""
    try:
        spec = json.loads(line.decode("utf-8-sig"), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        return ValueError(f"it is not JSON: {error.msg}, at column {error.pos + 1}")
    except UnicodeDecodeError:
        return ValueError("it is not UTF-8; save the file as that")
    except (ValueError, RecursionError) as error:
        return ValueError(str(error))
    return defaults | spec if isinstance(spec, dict) else spec


def _arriving(pipe: BinaryIO) -> Iterator[Any]:
    """Its lines, and PAUSE while there is none: a writer may wait for each result."""
    lines: queue.Queue[bytes] = queue.Queue(64)

    def read() -> None:
        try:
            for line in pipe:
                lines.put(line)
        finally:
            lines.put(b"")

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            if not (line := lines.get(timeout=0.02)):
                return
            yield line
        except queue.Empty:
            yield PAUSE


def build_batch(options: argparse.Namespace, executor: Executor | None) -> int:
    if options.files or options.wheel or options.name or options.pypi or options.output:
        raise ValueError(
            "--batch takes its sources, names and outputs from its file, and writes to stdout"
        )
    if options.verbose:
        raise ValueError("--verbose does not go with --batch, whose output is JSON Lines")
    defaults = {key: value for name, key in _DEFAULTS.items() if (value := getattr(options, name))}
    is_piped = options.batch == "-"
    numbers: collections.deque[int] = collections.deque()

    def specs(file: BinaryIO) -> Iterator[Any]:
        number = 0
        for line in _arriving(file) if is_piped else file:
            if line is PAUSE:
                yield PAUSE
                continue
            number += 1
            if line.startswith((b"\xff\xfe", b"\xfe\xff")):
                raise ValueError(f"{options.batch} is saved as UTF-16; save it as UTF-8")
            if line.removeprefix(b"\xef\xbb\xbf").strip():
                numbers.append(number)
                yield _spec_in(line.rstrip(), defaults)

    status = 0
    with contextlib.ExitStack() as stack:
        # A thread may still be reading when Python ends, and must not hold sys.stdin's lock then.
        file = (
            os.fdopen(os.dup(0), "rb")
            if is_piped
            else stack.enter_context(open(options.batch, "rb"))
        )
        results = build_many(
            specs(file),
            executor,
            timeout=options.timeout,
            max_pending=options.max_pending,
            progress=True,
        )
        # A spec's own `verbose` must not write among the results.
        out = sys.stdout
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        for result in stack.enter_context(contextlib.closing(results)):
            number = numbers.popleft()
            if isinstance(result.error, (TypeError, ValueError)):
                say(f"{options.batch}, line {number}: {result.error}")
                status = 2
            elif result.error:
                status = max(status, 1)
            record = {
                "schema_version": SCHEMA_VERSION,
                "line": number,
                "name": result.name,
                "path": result.path and str(result.path),
                "error": result.error and str(result.error),
                "headers": result.headers,
                "cached": result.cached,
                "seconds": round(result.seconds, 3),
            }
            print(json.dumps(record), file=out, flush=True)
    return status
