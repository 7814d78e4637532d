"""torch's settings."""

import torch


def inference_enabled() -> bool:
    return bool(torch.is_inference_mode_enabled())


def set_thread_count(count: int) -> None:
    torch.set_num_threads(count)


def initialise_threads() -> None:
    torch.init_num_threads()


def is_deterministic(_: None) -> bool:
    return bool(torch.are_deterministic_algorithms_enabled())


def determinism_only_warns(_: None) -> bool:
    return bool(torch.is_deterministic_algorithms_warn_only_enabled())


def allows_cublas_tf32(_: None) -> bool:
    return bool(torch.backends.cuda.matmul.allow_tf32)


def warns_always() -> bool:
    return bool(torch.is_warn_always_enabled())
