"""Builds many extensions at once."""

from __future__ import annotations

import collections
import dataclasses
import difflib
import hashlib
import inspect
import math
import os
import threading
import time
from collections.abc import Generator, Iterable, Mapping, Sized
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal

from torchwick._environment import MODULE_ENDING
from torchwick._jit import builds
from torchwick._jit.api import build_inline
from torchwick._jit.deadlines import TimedExecutor
from torchwick._reporter import BatchProgress

# Finished results that may wait behind a slow one, and recent ones that an equal spec can take.
_REMEMBERED = 4096
# In place of a spec, from a reader that has none yet and should not hold up the results.
PAUSE: Any = object()
_DEFAULTS = {
    name: parameter.default
    for name, parameter in inspect.signature(build_inline).parameters.items()
    if name != "executor"
}


@dataclasses.dataclass(frozen=True, slots=True)
class BuildResult:
    """Has either a path or an error."""

    name: str | None
    path: Path | None = None
    error: Exception | None = None
    headers: Literal["lean", "full"] | None = None
    cached: bool = False
    """Whether nothing was compiled for it."""
    seconds: float = 0.0


def _arguments(spec: object) -> builds.Arguments:
    if isinstance(spec, Exception):  # from whoever read the specs
        raise spec
    if not isinstance(spec, Mapping):
        raise TypeError(f"a spec must be a dict of build_inline's arguments, not {spec!r:.80}")
    for key in spec:
        if key not in _DEFAULTS:
            near = difflib.get_close_matches(str(key), _DEFAULTS, 1)
            advice = f"; did you mean {near[0]}?" if near else ""
            raise TypeError(f"a spec has {key!r}, which build_inline does not take{advice}")
    # A generator of specs may go on to change the lists that it gave.
    own = {k: v.copy() if isinstance(v, (list, dict)) else v for k, v in spec.items()}
    arguments = _DEFAULTS | own
    for key, value in arguments.items():
        if value is inspect.Parameter.empty:
            raise TypeError(f"a spec must have {key}")
        if isinstance(value, str) and (isinstance(_DEFAULTS[key], bool) or key.startswith("with_")):
            raise TypeError(f"{key} must be true or false, and it is {value!r}")
    for key in ("output", "build_directory"):
        if (path := arguments[key]) is not None and not isinstance(path, (str, os.PathLike)):
            raise TypeError(f"{key} must be a path, and it is {path!r}")
    return arguments


def _identity(arguments: builds.Arguments) -> bytes | None:
    """Equal for specs that are written alike. The engine's lock serves all other equal ones."""

    def is_plain(value: object, depth: int) -> bool:
        if isinstance(value, (list, tuple, dict)) and depth < 5:
            items = value.items() if isinstance(value, dict) else value
            return all(is_plain(item, depth + 1) for item in items)
        return value is None or isinstance(value, (str, int, Path))

    return hashlib.sha256(ascii(arguments).encode()).digest() if is_plain(arguments, 0) else None


def _failure(spec: object, error: Exception) -> BuildResult:
    name = spec.get("name") if isinstance(spec, Mapping) else None
    # The frames would keep every source alive.
    return BuildResult(name if isinstance(name, str) else None, error=error.with_traceback(None))


class _Batch:
    def __init__(self, executor: Executor | None, timeout: float, max_pending: int | None) -> None:
        from torchwick import _core

        if executor is not None and timeout:
            executor = TimedExecutor(executor, timeout)
        pool = _core.ResourcePool()
        self._stopped = threading.Event()
        self._options = builds.ExecutionOptions(executor, pool, timeout, self._stopped)
        # A thread runs compilers or waits for a worker. One more than the cores hides its own work.
        threads = max_pending or (256 if executor else pool.jobs + 1)
        self._most_unfinished = threads if executor or max_pending else 4 * threads
        self._threads = ThreadPoolExecutor(threads, "torchwick")
        self._recent: collections.OrderedDict[bytes | None, Future[BuildResult]]
        self._recent = collections.OrderedDict()
        self._changed = threading.Condition()
        self._unfinished = 0
        self._destinations: dict[str, object] = {}
        self._counts: collections.Counter[str] = collections.Counter()

    def run(self, specs: Iterable[object], progress: BatchProgress) -> Generator[BuildResult]:
        total = f" of {len(specs)}" if isinstance(specs, Sized) else ""
        pending: collections.deque[tuple[Future[BuildResult], bool]] = collections.deque()
        waiting, end = iter(specs), object()
        spec: object = None
        failure: Exception | None = None
        try:
            while spec is not end or pending:
                progress.show(self._summary(total))
                wants_more = spec is not end and len(pending) < _REMEMBERED
                reads_first = wants_more and spec is not PAUSE and self._needs_more_specs(pending)
                if pending and pending[0][0].done() and not reads_first:
                    progress.hide()
                    yield self._result(*pending.popleft())
                elif wants_more and self._unfinished < self._most_unfinished:
                    try:
                        spec = next(waiting, end)
                    except Exception as error:  # raised once the earlier specs have their results
                        spec, failure = end, error
                    if spec is not end and spec is not PAUSE:
                        pending.append(self._start(spec))
                else:
                    self._wait(pending[0][0], wants_more)
            progress.finish(self._summary(total))
        finally:
            self._stopped.set()
            self._threads.shutdown(cancel_futures=True)
            progress.hide()
        if failure is not None:
            raise failure

    def _result(self, future: Future[BuildResult], is_repeat: bool) -> BuildResult:
        result = future.result()
        if is_repeat and result.path:
            result = dataclasses.replace(result, cached=True, seconds=0.0)
        self._counts["failed" if result.error else "cached" if result.cached else "built"] += 1
        return result

    def _needs_more_specs(self, pending: Sized) -> bool:
        """A result is held back for as long as the cores would idle while it is being used."""
        return len(pending) < min(self._most_unfinished, _REMEMBERED)

    def _wait(self, first: Future[BuildResult], wants_room: bool) -> None:
        with self._changed:
            self._changed.wait_for(
                lambda: first.done() or (wants_room and self._unfinished < self._most_unfinished),
                timeout=0.5,
            )

    def _summary(self, total: str) -> str:
        counts = self._counts
        return f"{counts.total()}{total} done, {counts['cached']} cached, {counts['failed']} failed"

    def _start(self, spec: object) -> tuple[Future[BuildResult], bool]:
        """Also gives whether an equal spec was started before."""
        try:
            arguments = _arguments(spec)
            identity = _identity(arguments)
            self._claim_destinations(arguments, identity)
        except (TypeError, ValueError) as error:
            refused: Future[BuildResult] = Future()
            refused.set_result(_failure(spec, error))
            return refused, False
        if identity and (earlier := self._recent.get(identity)):
            reads_files = arguments["extra_include_paths"] or arguments["build_directory"]
            if not earlier.done() or (earlier.result().error and not reads_files):
                return earlier, True
            # The cache knows whether that result still holds.
            arguments["force"] = False
        with self._changed:
            self._unfinished += 1
        future = self._recent[identity] = self._threads.submit(self._build, arguments)
        future.add_done_callback(self._note_finished)
        if len(self._recent) > _REMEMBERED:
            self._recent.popitem(last=False)
        return future, False

    def _claim_destinations(self, arguments: builds.Arguments, identity: bytes | None) -> None:
        owner = identity or object()
        for key in ("output", "build_directory"):
            if place := arguments[key]:
                is_folder = key == "build_directory" or os.path.isdir(place)
                name = [f"{arguments['name']}{MODULE_ENDING}"] if is_folder else []
                path = os.path.realpath(os.path.join(place, *name))
                if self._destinations.setdefault(path, owner) != owner:
                    raise ValueError(
                        f"an earlier spec's binary goes to {path}; give each its own name or {key}"
                    )

    def _note_finished(self, _: Future[BuildResult]) -> None:
        with self._changed:
            self._unfinished -= 1
            self._changed.notify()

    def _build(self, arguments: builds.Arguments) -> BuildResult:
        started = time.perf_counter()
        try:
            info = builds.build_with(self._options, arguments)
        except Exception as error:
            failure = _failure(arguments, error)
            return dataclasses.replace(failure, seconds=time.perf_counter() - started)
        return BuildResult(
            arguments["name"], Path(info.path), None, info.headers, info.cached, info.seconds
        )


def build_many(
    specs: Iterable[Mapping[str, Any]],
    executor: Executor | None = None,
    *,
    timeout: float | None = None,
    max_pending: int | None = None,
    progress: bool | None = None,
) -> Generator[BuildResult]:
    """Builds each dict of `build_inline`'s arguments, and yields one result for each, in order.

    `executor` has its workers do the builds; by default this machine's cores do. `timeout` is the
    seconds that one build's compilers may run; a worker that gives no result by then has ten more.
    `max_pending` is how many builds are under way at once, which with an executor is 256 by
    default. `progress` is shown on a terminal unless it is False, and anywhere if it is True.

    Specs are read as they are needed. Closing the generator stops the builds.
    """
    if isinstance(specs, (Mapping, str)) or not isinstance(specs, Iterable):
        raise TypeError("specs must be a list of dicts, or another iterable of them")
    if timeout is not None and not (isinstance(timeout, (int, float)) and 0 < timeout < math.inf):
        raise ValueError(f"timeout is {timeout!r}; give seconds above zero, or None")
    if max_pending is not None and not (isinstance(max_pending, int) and max_pending > 0):
        raise ValueError(f"max_pending is {max_pending!r}; give a whole number above zero")
    builds.require_served()
    batch = _Batch(builds.checked_executor(executor), timeout or 0.0, max_pending)
    return batch.run(specs, BatchProgress(progress))
