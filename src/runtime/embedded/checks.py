"""at::checkAllSameGPU and its kin, with torch's messages."""

from collections.abc import Callable, Iterator
from typing import Any

Named = tuple[Any, str]


def _type_of(tensor: Any) -> str:
    """As C++ writes it, such as CPUFloatType."""
    backend = tensor.device.type.capitalize() if tensor.is_meta else tensor.device.type.upper()
    dtype = tensor.type().rpartition(".")[2].removesuffix("Tensor")
    return f"{'Sparse' if tensor.is_sparse else ''}{backend}{dtype}Type"


# What must agree, how a message says that, and how it shows the two values.
_SAME: dict[str, tuple[Callable[[Any], object], str, str]] = {
    "SameGPU": (lambda tensor: tensor.get_device(), "the same device", "device "),
    "SameType": (_type_of, "the same type", "type "),
    "SameSize": (lambda tensor: list(tensor.shape), "same size", ""),
    "SameNumel": (lambda tensor: tensor.numel(), "same number of elements", ""),
}


def _differences(what: str, first: Named, other: Named) -> Iterator[str]:
    on_cpu = [name for tensor, name in (first, other) if tensor.is_cpu]
    if what == "SameGPU" and on_cpu:
        places = "".join(f"Tensor for {name} is on CPU, " for name in on_cpu)
        yield f"{places}but expected it to be on GPU"
    fact, sameness, label = _SAME[what]
    if (ours := fact(first[0])) != (theirs := fact(other[0])):
        yield (
            f"Expected tensor for {first[1]} to have {sameness} as tensor for {other[1]}; "
            f"but {label}{ours} does not equal {theirs}"
        )


def _failures(what: str, tensors: list[Named]) -> Iterator[str]:
    defined = [(tensor, name) for tensor, name in tensors if tensor is not None]
    if what == "Defined":
        # torch fails in this way while it names the argument for its own message.
        if len(defined) != len(tensors):
            raise RuntimeError("sym_strides() called on an undefined Tensor")
    elif what == "Contiguous":
        for name in (name for tensor, name in defined if not tensor.is_contiguous()):
            yield f"Expected contiguous tensor, but got non-contiguous tensor for {name}"
    else:
        for other in defined[1:]:
            yield from _differences(what, defined[0], other)


def check_all(what: str, caller: str, *fields: Any) -> str:
    """The first failure, if any. `fields` has each tensor, name and position in turn."""
    tensors = [
        (tensor, f"argument #{position} '{name}'" if position else f"'{name}'")
        for tensor, name, position in zip(fields[::3], fields[1::3], fields[2::3], strict=True)
    ]
    failure = next(_failures(what, tensors), "")
    return failure and f"{failure} (while checking arguments for {caller})"
