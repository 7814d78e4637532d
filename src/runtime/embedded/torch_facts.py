"""What the runtime can learn about torch only from Python. It needs no private name."""

import re
import sys
from typing import Any

import torch


def _key_set(names: str) -> int:
    bits = 0
    for name in names.split():
        key = getattr(torch.DispatchKey, name, None) or torch._C._parse_dispatch_key(name)
        bits |= torch.DispatchKeySet(key).raw_repr()
    return bits


def dispatch_keys() -> tuple[int, int, int]:
    """Those that torch's factories switch off, the one of them that tracks views and versions, and
    those through which modes, tracers and transforms see an operator. Zeros if unknown."""
    try:
        return (
            _key_set("ADInplaceOrView AutogradFunctionality AutogradOther AutogradNestedTensor"),
            _key_set("ADInplaceOrView"),
            _key_set(
                "Python PythonTLSSnapshot PythonDispatcher PreDispatch Functionalize AutocastCPU "
                "FuncTorchDynamicLayerFrontMode FuncTorchDynamicLayerBackMode FuncTorchVmapMode "
                "Tracer"
            ),
        )
    except (AttributeError, TypeError):
        return 0, 0, 0


def int_annotation() -> str:
    """How this torch's pybind11 writes an int argument in a signature."""
    found = re.search(r"value: (.*?)\)", torch.Tag.__init__.__doc__ or "")
    return found[1] if found else "typing.SupportsInt | typing.SupportsIndex"


def objects() -> tuple[Any, ...]:
    """In the order of libtorch.h."""
    return (
        torch.Tensor,
        torch.Tensor.__mro__[-2],
        torch.default_generator,
        torch.float64,
        torch.sparse_csr,
        torch.channels_last_3d,
        torch.device("meta", 3),
    )


def pybind_class() -> type | None:
    """A class that torch has bound with pybind11, and that has no base but pybind11's."""
    found: type = torch.Tag
    return found if found.__mro__[1].__name__ == "pybind11_object" else None


def has_pybind_3_1() -> bool:
    """Whether a full build would include that or newer: torch's own, or else conda's."""
    for root in (torch.__path__[0], sys.base_prefix):
        try:
            with open(f"{root}/include/pybind11/detail/common.h", "rb") as file:
                start = file.read(4096)
        except OSError:
            continue
        return [*map(int, re.findall(rb"define PYBIND11_VERSION_M\w+OR (\d+)", start))] >= [3, 1]
    return [*map(int, re.findall(r"\d+", torch.__version__)[:2])] >= [2, 16]
