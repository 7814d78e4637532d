"""Carries the engine's orders to an executor's workers, and their replies back."""

from __future__ import annotations

import queue
import sys
import zlib
from concurrent.futures import CancelledError, Executor, Future

from torchwick._site import current_site

# Ray and Dask run a lost worker's task again by themselves, and other executors may not.
_TRIES = 3


def _worker_name() -> str:
    if (distributed := sys.modules.get("distributed")) is not None:
        try:
            return f"Dask's {distributed.get_worker().name}"
        except ValueError:  # imported by something else
            pass
    if (ray := sys.modules.get("ray")) is not None and ray.is_initialized():
        return f"Ray's node {ray.get_runtime_context().get_node_id()[:8]}"
    return ""


def serve(order: bytes) -> bytes:
    """The one function that runs on a worker."""
    from torchwick import _core

    return zlib.compress(_core.serve(zlib.decompress(order), _worker_name(), current_site()), 1)


class Dispatch:
    """One build's use of an executor."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._sent: dict[Future[bytes], tuple[int, bytes, int]] = {}
        self._done: queue.SimpleQueue[Future[bytes]] = queue.SimpleQueue()

    def send(self, ticket: int, order: bytes) -> None:
        self._submit(ticket, zlib.compress(order, 1), _TRIES)

    def receive(self) -> tuple[int, bytes] | None:
        try:
            future = self._done.get(timeout=0.25)
        except queue.Empty:
            return None
        if future not in self._sent:
            return None
        ticket, order, tries = self._sent.pop(future)
        try:
            return ticket, zlib.decompress(future.result())
        except (Exception, CancelledError) as error:
            if tries == 1:
                raise RuntimeError(
                    f"the executor failed this task {_TRIES} times; each worker needs this release "
                    f"of torchwick. The last failure: {type(error).__name__}: {error}"
                ) from error
        self._submit(ticket, order, tries - 1)
        return None

    def forget(self) -> None:
        while self._sent:
            self._sent.popitem()[0].cancel()

    def _submit(self, ticket: int, order: bytes, tries: int) -> None:
        future = self._executor.submit(serve, order)
        self._sent[future] = (ticket, order, tries)
        future.add_done_callback(self._done.put)
