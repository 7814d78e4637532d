"""The public functions. Their positional arguments are torch's, in torch's order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from torchwick._jit import builds
from torchwick._paths import AnyPath

if TYPE_CHECKING:
    from concurrent.futures import Executor

Headers = Literal["auto", "lean", "full"]
DeviceCode = Literal["ahead", "on-demand"]
Texts = str | Sequence[str]
Flags = Texts | None
Paths = AnyPath | Sequence[AnyPath]


def load(
    name: str,
    sources: Paths,
    extra_cflags: Flags = None,
    extra_cuda_cflags: Flags = None,
    extra_sycl_cflags: Flags = None,
    extra_ldflags: Flags = None,
    extra_include_paths: Paths | None = None,
    build_directory: AnyPath | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    is_standalone: bool = False,
    keep_intermediates: bool = True,
    *,
    headers: Headers = "auto",
    device_code: DeviceCode | None = None,
    force: bool = False,
    arch: Texts | None = None,
    torch_target: str | None = None,
    executor: Executor | None = None,
) -> Any:
    """Builds source files and loads the result, as `torch.utils.cpp_extension.load` does.

    `headers` chooses torchwick's lean headers, torch's full ones, or lean where they serve. With
    `device_code="on-demand"`, each CUDA kernel is compiled at its first use. `force` ignores the
    cache. `arch` takes the place of TORCH_CUDA_ARCH_LIST, PYTORCH_ROCM_ARCH or TORCH_XPU_ARCH_LIST.
    `torch_target`, such as "2.10", is the oldest release that source written for `torch::stable`
    must run on. With an `executor`, its workers compile the files.

    Gives the module, or the binary's path if `is_python_module` is false.
    """
    return builds.load(dict(locals()))


def load_inline(
    name: str,
    cpp_sources: Texts,
    cuda_sources: Texts | None = None,
    sycl_sources: Texts | None = None,
    functions: Texts | Mapping[str, str] | None = None,
    extra_cflags: Flags = None,
    extra_cuda_cflags: Flags = None,
    extra_sycl_cflags: Flags = None,
    extra_ldflags: Flags = None,
    extra_include_paths: Paths | None = None,
    build_directory: AnyPath | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    with_pytorch_error_handling: bool = True,
    keep_intermediates: bool = True,
    use_pch: bool = False,
    no_implicit_headers: bool = False,
    gil_not_used: bool = False,
    *,
    headers: Headers = "auto",
    device_code: DeviceCode | None = None,
    force: bool = False,
    arch: Texts | None = None,
    torch_target: str | None = None,
    executor: Executor | None = None,
) -> Any:
    """Builds source text and loads the result, as `torch.utils.cpp_extension.load_inline` does.

    See `load` for the keyword-only arguments.
    """
    return builds.load(dict(locals()))


def build(
    name: str,
    sources: Paths,
    extra_cflags: Flags = None,
    extra_cuda_cflags: Flags = None,
    extra_sycl_cflags: Flags = None,
    extra_ldflags: Flags = None,
    extra_include_paths: Paths | None = None,
    build_directory: AnyPath | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    is_standalone: bool = False,
    keep_intermediates: bool = True,
    *,
    headers: Headers = "auto",
    device_code: DeviceCode | None = None,
    force: bool = False,
    arch: Texts | None = None,
    torch_target: str | None = None,
    executor: Executor | None = None,
    output: AnyPath | None = None,
    embed_runtime: bool = False,
) -> Path:
    """Builds as `load` does, and gives the binary's path for `load_library`.

    This needs no GPU and does not import torch. The path is in the cache, which keeps the file
    while this process runs, unless `output` names a file or an existing folder to copy it to.
    With `embed_runtime`, a lean binary holds torchwick's runtime, and needs only torch.
    """
    return builds.build(dict(locals()))


def build_inline(
    name: str,
    cpp_sources: Texts,
    cuda_sources: Texts | None = None,
    sycl_sources: Texts | None = None,
    functions: Texts | Mapping[str, str] | None = None,
    extra_cflags: Flags = None,
    extra_cuda_cflags: Flags = None,
    extra_sycl_cflags: Flags = None,
    extra_ldflags: Flags = None,
    extra_include_paths: Paths | None = None,
    build_directory: AnyPath | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    with_pytorch_error_handling: bool = True,
    keep_intermediates: bool = True,
    use_pch: bool = False,
    no_implicit_headers: bool = False,
    gil_not_used: bool = False,
    *,
    headers: Headers = "auto",
    device_code: DeviceCode | None = None,
    force: bool = False,
    arch: Texts | None = None,
    torch_target: str | None = None,
    executor: Executor | None = None,
    output: AnyPath | None = None,
    embed_runtime: bool = False,
) -> Path:
    """Builds as `load_inline` does, without loading. See `build`."""
    return builds.build(dict(locals()))
