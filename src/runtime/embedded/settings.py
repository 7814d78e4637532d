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


def is_cudnn_enabled(_: None) -> bool:
    return bool(torch.backends.cudnn.enabled)


def log_api_usage(event: str) -> None:
    torch._C._log_api_usage_once(event)


def alert_not_deterministic(caller: str) -> None:
    torch._prims_common.alert_not_deterministic(caller)
