"""Dtypes, devices and the like, between torch's objects and the numbers that it serialises."""

from typing import Any

import torch

_SMALL_INTEGERS = " ".join(f"{kind}{bits}" for kind in ("uint", "int") for bits in range(1, 8))
# By their numbers.
_NAMES = {
    "dtype": (
        "uint8 int8 int16 int32 int64 float16 float32 float64 complex32 complex64 complex128 bool "
        "qint8 quint8 qint32 bfloat16 quint4x2 quint2x4 bits1x8 bits2x4 bits4x2 bits8 bits16 "
        "float8_e5m2 float8_e4m3fn float8_e5m2fnuz float8_e4m3fnuz uint16 uint32 uint64 "
        f"{_SMALL_INTEGERS} float8_e8m0fnu float4_e2m1fn_x2 bcomplex32 float8_e5m3fnu"
    ).split(),
    "layout": [
        "strided",
        "sparse_coo",
        "sparse_csr",
        "_mkldnn",
        "sparse_csc",
        "sparse_bsr",
        "sparse_bsc",
        "jagged",
    ],
    "memory_format": ["contiguous_format", "preserve_format", "channels_last", "channels_last_3d"],
    "device": [
        "cpu",
        "cuda",
        "mkldnn",
        "opengl",
        "opencl",
        "ideep",
        "hip",
        "fpga",
        "maia",
        "xla",
        "vulkan",
        "metal",
        "xpu",
        "mps",
        "meta",
        "hpu",
        "ve",
        "lazy",
        "ipu",
        "mtia",
        "privateuseone",
    ],
}
_PRIVATE_DEVICE = _NAMES["device"].index("privateuseone")


def device_type(number: int) -> str:
    name = _NAMES["device"][number]
    # A backend may have given that one another name.
    return str(torch.device(name).type) if number == _PRIVATE_DEVICE else name


def numbers_of(kind: str, value: Any) -> tuple[int, int]:
    """The value's number, and a device's index."""
    if kind == "device":
        is_known = value.type in _NAMES[kind]
        number = _NAMES[kind].index(value.type) if is_known else _PRIVATE_DEVICE
        return number, -1 if value.index is None else value.index
    if (name := str(value).removeprefix("torch.")) not in _NAMES[kind]:
        raise RuntimeError(f"torchwick's runtime does not know {value}; upgrade torchwick")
    return _NAMES[kind].index(name), 0


def object_of(kind: str, number: int, index: int = -1) -> Any:
    if kind == "device":
        return torch.device(device_type(number), None if index < 0 else index)
    found = getattr(torch, _NAMES[kind][number], None) if number < len(_NAMES[kind]) else None
    if found is None:
        raise RuntimeError("unsupported scalarType" if kind == "dtype" else f"unsupported {kind}")
    return found


def parse_device(text: str) -> tuple[int, int]:
    return numbers_of("device", torch.device(text))


def stream(number: int, device: int, index: int) -> Any:
    return torch.Stream(stream_id=number, device_index=index, device_type=device)


def default_dtype() -> int:
    return numbers_of("dtype", torch.get_default_dtype())[0]


def promote_types(first: int, second: int) -> int:
    """-1 where C++ gives the undefined dtype."""
    try:
        promoted = torch.promote_types(object_of("dtype", first), object_of("dtype", second))
    except RuntimeError as error:
        if str(error).startswith("Promotion from"):
            return -1
        raise
    return numbers_of("dtype", promoted)[0]


def tensor_from_handle(handle: Any) -> Any:
    return torch._C._aoti.alloc_tensor_by_stealing_from_void_ptr(handle)


def handle_of_tensor(tensor: Any) -> Any:
    return torch._C._aoti.unsafe_alloc_void_ptr_from_tensor(tensor)


def autocast(action: int, device: int, argument: int) -> int:
    """In the order of tw_autocast_action."""
    name = device_type(device)
    actions: list[Any] = [
        lambda: torch.is_autocast_enabled(name),
        lambda: torch.set_autocast_enabled(name, bool(argument)),
        lambda: numbers_of("dtype", torch.get_autocast_dtype(name))[0],
        lambda: torch.set_autocast_dtype(name, object_of("dtype", argument)),
        torch.is_autocast_cache_enabled,
        lambda: torch.set_autocast_cache_enabled(bool(argument)),
        torch.clear_autocast_cache,
        torch.autocast_increment_nesting,
        torch.autocast_decrement_nesting,
    ]
    return int(actions[action]() or 0)


def autocast_tensor(dtype: int, tensor: Any, device: int) -> Any:
    if tensor is None or not tensor.is_floating_point() or tensor.dtype == torch.float64:
        return tensor
    return (
        tensor.to(object_of("dtype", dtype))
        if tensor.device.type == device_type(device)
        else tensor
    )
