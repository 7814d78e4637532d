"""Ray and Dask as executors, and their addresses on a command line or in a variable."""

from __future__ import annotations

import contextlib
import importlib
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, InvalidStateError
from typing import Any, TypeVar

T = TypeVar("T")


def _extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"{error}; run `pip install 'torchwick[{extra}]'`") from None


class RayExecutor(Executor):
    """Runs each call as a task on the Ray cluster that this process is connected to.

    `options` are those of a Ray task, such as `memory` or `resources`.
    """

    def __init__(self, **options: Any) -> None:
        self._ray = _extra("ray", "ray")
        self._task = self._ray.remote(_call).options(**options)

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        reference = self._task.remote(fn, *args, **kwargs)
        # Ray's own future neither cancels its task nor expects to be cancelled.
        future: Future[T] = Future()

        def pass_on(finished: Future[T]) -> None:
            with contextlib.suppress(InvalidStateError):
                if (error := finished.exception()) is not None:
                    future.set_exception(error)
                else:
                    future.set_result(finished.result())

        future.add_done_callback(lambda own: own.cancelled() and self._ray.cancel(reference))
        reference.future().add_done_callback(pass_on)
        return future


def _call(function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    return function(*args, **kwargs)


@contextlib.contextmanager
def connected(address: str | None, origin: str) -> Iterator[Executor | None]:
    """The executor at ray:ADDRESS or dask:ADDRESS; None for no address."""
    kind, _, place = (address or "").strip().partition(":")
    if not kind and not place:
        yield None
    elif kind == "ray" and place:
        ray = _extra("ray", "ray")
        with contextlib.ExitStack() as stack:
            if not ray.is_initialized():
                # ray://HOST:PORT is also Ray's own name for a connection through its client.
                whole = f"ray:{place}" if place.startswith("//") else place
                ray.init(whole, log_to_driver=False, logging_level="ERROR")
                stack.callback(ray.shutdown)
            yield RayExecutor()
    elif kind == "dask" and place:
        with _extra("distributed", "dask").Client(
            place.removeprefix("//"), set_as_default=False
        ) as client:
            yield client.get_executor(pure=False)
    else:
        raise ValueError(f'{origin} is "{address}"; give ray:auto, ray:HOST:PORT or dask:HOST:PORT')


def from_environment() -> contextlib.AbstractContextManager[Executor | None]:
    return connected(os.environ.get("TORCHWICK_EXECUTOR"), "TORCHWICK_EXECUTOR")
