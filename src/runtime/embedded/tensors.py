"""What C++ asks of a tensor, answered through Python. None is the undefined tensor."""

from typing import Any

import torch


def is_like_channels_last(tensor: Any) -> bool:
    """Whether the strides grow from the channels, through the last dimensions, to the batch."""
    sizes, strides = tensor.shape, tensor.stride()
    least = strides[1]
    if least == 0:
        return False
    for dimension in (1, *range(len(sizes) - 1, 1, -1), 0):
        is_ambiguous = dimension == 0 and least == strides[1]
        if sizes[dimension] == 0 or strides[dimension] < least or is_ambiguous:
            return False
        least = strides[dimension] * sizes[dimension]
    return True


def is_dense(tensor: Any) -> bool:
    if tensor.layout != torch.strided:
        return False
    expected = 1
    for stride, size in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
        if size > 1 and stride != expected:
            return False
        expected *= max(size, 1)
    return True


def fits_32_bits(tensor: Any, limit: int) -> bool:
    count = 0 if tensor is None else tensor.numel()
    if count == 0 or count >= limit:
        return count < limit
    strides = zip(tensor.shape, tensor.stride(), strict=True)
    return bool(sum((size - 1) * stride for size, stride in strides) < limit)


def is_conj(tensor: Any) -> bool:
    return tensor is not None and tensor.is_conj()


def is_neg(tensor: Any) -> bool:
    return tensor is not None and tensor.is_neg()


def is_inference(tensor: Any) -> bool:
    return tensor is None or tensor.is_inference()


def throw_no_storage(_: Any) -> None:
    raise RuntimeError("Cannot access data pointer of Tensor that doesn't have storage")


def requires_grad(tensor: Any) -> bool:
    return tensor is not None and tensor.requires_grad


def _defined(tensor: Any, method: str) -> Any:
    if tensor is None:
        raise RuntimeError(f"cannot call {method}() on undefined tensor")
    return tensor


def require_grad(tensor: Any, flag: bool) -> None:
    with torch._C._DisableTorchDispatch():
        torch.ops.aten.requires_grad_.default(tensor, flag)


def set_requires_grad(tensor: Any, flag: bool) -> None:
    """Unlike `require_grad`, it lets a tensor that is no leaf be, which goes on requiring one."""
    if is_leaf(tensor):
        require_grad(tensor, flag)


def grad(tensor: Any) -> Any:
    return None if tensor is None else torch.ops.prim.grad.default(tensor)


def data(tensor: Any) -> Any:
    return _defined(tensor, "variable_data").data


variable_data = data


def tensor_data(tensor: Any) -> Any:
    return _defined(tensor, "tensor_data").detach()


def retain_grad(tensor: Any) -> None:
    _defined(tensor, "retain_grad").retain_grad()


def is_leaf(tensor: Any) -> bool:
    return tensor is None or tensor.is_leaf


def is_view(tensor: Any) -> bool:
    return tensor is not None and tensor._is_view()


def retains_grad(tensor: Any) -> bool:
    return tensor is not None and tensor.retains_grad


def version(tensor: Any) -> int:
    return 0 if tensor is None else int(tensor._version)


def bump_version(tensor: Any) -> None:
    if _defined(tensor, "version_counter").is_inference() and not torch.is_inference_mode_enabled():
        raise RuntimeError(
            "Inplace update to inference tensor outside InferenceMode is not allowed."
        )
    torch.autograd.graph.increment_version(tensor)


def set_data(tensor: Any, data: Any) -> None:
    _defined(tensor, "set_data").data = data


def wait_for_collectives(tensor: Any) -> Any:
    torch.ops._c10d_functional.wait_tensor(tensor.detach())
    return tensor


def storage_identity(tensor: Any) -> int:
    has_one = tensor is not None and torch._C._has_storage(tensor)
    return int(tensor.untyped_storage()._cdata) if has_one else 0


def _key(method: str, indices: list[Any]) -> tuple[Any, ...]:
    if not indices:
        raise RuntimeError(f"Passing an empty index list to Tensor::{method}() is not valid syntax")
    return tuple(indices)


def index(tensor: Any, indices: list[Any]) -> Any:
    key = _key("index", indices)
    return torch.Tensor.__getitem__(tensor, key[0] if len(key) == 1 else key)


def index_put(tensor: Any, indices: list[Any], source: Any) -> None:
    key = _key("index_put_", indices)
    torch.Tensor.__setitem__(tensor, key[0] if len(key) == 1 else key, source)


def printed(tensor: Any) -> str:
    """TorchScript's `str` is C++'s."""
    if tensor is None:
        return "[ Tensor (undefined) ]"
    try:
        return str(torch.jit.CompilationUnit("def f(x: Tensor):\n  return str(x)\n").f(tensor))
    except RuntimeError as error:
        raise type(error)(str(error).rpartition("RuntimeError: ")[2].strip()) from None
