"""CUDA's devices, streams and handles."""

from typing import Any

import torch

# tw_stream_kind
_CURRENT, _DEFAULT, _POOL, _POOL_HIGH_PRIORITY, _EXTERNAL = range(5)
# torch takes the nearest priority that there is.
_HIGHEST_PRIORITY = -100


def device_count() -> int:
    return int(torch.cuda.device_count())


def synchronize(device: int) -> None:
    if not torch.cuda.is_available():
        raise RuntimeError("No CUDA GPUs are available")
    if device >= device_count():
        raise RuntimeError(f"Device index out of range: {device}")
    torch.cuda.synchronize(None if device < 0 else device)


def seed(value: int) -> None:
    if torch.cuda.is_available():
        torch.cuda.manual_seed(value % 2**64)


def seed_all(value: int) -> None:
    if torch.cuda.is_available():
        torch.cuda.manual_seed_all(value % 2**64)


def current_device() -> int:
    return int(torch.cuda.current_device())


def set_device(device: int, _: bool) -> None:
    torch.cuda.set_device(device)


def exchange_device(device: int) -> int:
    if (previous := current_device()) != device:
        torch.cuda.set_device(device)
    return previous


def stream(kind: int, device: int, handle: int) -> tuple[int, int, int]:
    """Its id, its cudaStream_t and its device."""
    index = current_device() if device < 0 else device
    found: Any
    if kind == _EXTERNAL:
        found = torch.cuda.get_stream_from_external(handle, index)
    elif kind in (_POOL, _POOL_HIGH_PRIORITY):
        found = torch.cuda.Stream(index, 0 if kind == _POOL else _HIGHEST_PRIORITY)
    else:
        found = (torch.cuda.default_stream if kind == _DEFAULT else torch.cuda.current_stream)(
            index
        )
    return found.stream_id, found.cuda_stream, index


def set_stream(number: int, device: int) -> None:
    # Python's function also makes the stream's device the current one, and C++'s does not.
    with torch.cuda.device(device):
        torch.cuda.set_stream(
            torch.cuda.Stream(stream_id=number, device_index=device, device_type=1)
        )


def blas_handle(_: bool = True) -> int:
    return int(torch.cuda.current_blas_handle())


def blas_lt_handle() -> int:
    """With CUDA, a cuBLAS handle is a cuBLASLt handle too."""
    if torch.version.hip:
        raise AttributeError("Python has no hipBLASLt handle")
    return blas_handle()


def empty_cache() -> None:
    torch.cuda.empty_cache()
