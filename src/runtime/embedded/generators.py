"""Each tw_generator_action, on a torch.Generator. All take the generator and one argument."""

from typing import Any

import torch

_CPU = -2
_MASK = 2**64 - 1


def _index(device: int) -> int:
    torch.cuda.init()
    return int(torch.cuda.current_device()) if device < 0 else device


def default(_: None, device: int) -> Any:
    if device <= _CPU:
        return torch.default_generator
    index = _index(device)
    return torch.cuda.default_generators[index]


def new(_: None, device: int) -> Any:
    return torch.Generator("cpu" if device <= _CPU else torch.device("cuda", _index(device)))


def device(generator: Any, _: int) -> tuple[int, int]:
    kind, index = generator.device.type, generator.device.index
    if kind not in ("cpu", "cuda"):
        raise RuntimeError("a lean extension can use only CPU and CUDA generators")
    return int(kind == "cuda"), -1 if index is None else index


def seed(generator: Any, _: int) -> int:
    return int(generator.initial_seed())


def set_seed(generator: Any, value: int) -> None:
    generator.manual_seed(value & _MASK)


def offset(generator: Any, _: int) -> int:
    return int(generator.get_offset())


def set_offset(generator: Any, value: int) -> None:
    generator.set_offset(value & _MASK)


def _draw(generator: Any, dtype: Any, *bounds: int | None) -> int:
    with torch._C._DisableTorchDispatch():
        number = torch.empty((), dtype=dtype, device="cpu").random_(*bounds, generator=generator)
        return int(number.item())


def random64(generator: Any, _: int) -> int:
    return _draw(generator, torch.int64, -(2**63), None)


def random(generator: Any, _: int) -> int:
    """No distribution keeps all 32 bits of a draw, but 64 bits are two draws, the first on top."""
    number = (random64(generator.clone_state(), 0) & _MASK) >> 32
    _draw(generator, torch.int32)
    return number


def philox_inputs(generator: Any, increment: int) -> tuple[int, int]:
    start = generator.get_offset()
    generator.set_offset(start + (increment + 3) // 4 * 4)
    return generator.initial_seed(), start


def philox_state(generator: Any, increment: int) -> tuple[int, ...]:
    """Only releases with `Generator.philox_state` can give one during graph capture."""
    if not torch.cuda.is_current_stream_capturing():
        return (*philox_inputs(generator, increment), 0, 0)
    seed_on_device, offset_on_device, within_graph = generator.philox_state(increment)
    return seed_on_device.data_ptr(), offset_on_device.data_ptr(), int(within_graph), 1


def get_state(generator: Any, _: int) -> Any:
    return generator.get_state()


def set_state(generator: Any, state: Any) -> None:
    if state is None:
        raise RuntimeError("Undefined tensor is not allowed")
    generator.set_state(state)


def clone(generator: Any, _: int) -> Any:
    return generator.clone_state()
