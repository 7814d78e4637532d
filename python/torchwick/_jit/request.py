"""Checks the types of a call's arguments and hands them to the engine as a request."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from torchwick import _core
from torchwick._environment import runtime_file, torch_xpu_list
from torchwick._paths import to_engine

Arguments = dict[str, Any]


def _items(arguments: Arguments, key: str) -> list[Any]:
    value = arguments.get(key)
    if isinstance(value, (str, os.PathLike)):
        value = [value] if value else []
    elif value is None:
        value = []
    items = list(value) if isinstance(value, Iterable) else [value]
    for item in items:
        if not isinstance(item, (str, os.PathLike)):
            raise TypeError(f"{key} must be a string or a list of strings, and it has {item!r}")
    return items


def _encodable(text: str, key: str) -> str:
    try:
        text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise ValueError(f"{key} has {text[error.start]!a}, which is half of a character") from None
    return text


def _texts(arguments: Arguments, key: str) -> list[str]:
    items = _items(arguments, key)
    if not all(isinstance(item, str) for item in items):
        raise TypeError(f"{key} takes source text; to build files, use load or build")
    return [_encodable(item, key) for item in items]


def paths_in(arguments: Arguments, key: str) -> list[str]:
    return [to_engine(item) for item in _items(arguments, key)]


def _inline_code(arguments: Arguments) -> _core.InlineCode:
    code = _core.InlineCode()
    code.cpp = _texts(arguments, "cpp_sources")
    code.cuda = _texts(arguments, "cuda_sources")
    code.sycl = _texts(arguments, "sycl_sources")
    functions = arguments["functions"]
    if functions is not None:
        if not isinstance(functions, (str, list, tuple, Mapping)):
            raise ValueError(
                f"Expected 'functions' to be a list or dict, but was {type(functions)}"
            )
        docs = functions if isinstance(functions, Mapping) else {}
        names = dict.fromkeys(_texts(arguments, "functions"))
        code.functions = [(name, str(docs.get(name, name))) for name in names]
    code.implicit_headers = not arguments["no_implicit_headers"]
    code.torch_errors = bool(arguments["with_pytorch_error_handling"])
    code.gil_not_used = bool(arguments["gil_not_used"])
    return code


def make_request(arguments: Arguments) -> _core.Request:
    for key in ("name", "headers"):
        if not isinstance(arguments[key], str):
            raise TypeError(f"{key} must be a string, and it is {arguments[key]!r}")
    request = _core.Request()
    request.name = _encodable(arguments["name"], "name")
    request.headers = arguments["headers"]
    if not isinstance(target := arguments["torch_target"] or "", str):
        raise TypeError(f'torch_target must be a string such as "2.10", and it is {target!r}')
    request.torch_target = target
    if not isinstance(device_code := arguments.get("device_code") or "", str):
        raise TypeError(f'device_code must be "ahead" or "on-demand", and it is {device_code!r}')
    request.device_code = device_code
    request.files = paths_in(arguments, "sources")
    if "cpp_sources" in arguments:
        request.code = _inline_code(arguments)
    request.cflags = paths_in(arguments, "extra_cflags")
    request.cuda_flags = paths_in(arguments, "extra_cuda_cflags")
    request.sycl_flags = paths_in(arguments, "extra_sycl_cflags")
    request.ldflags = paths_in(arguments, "extra_ldflags")
    request.include_paths = paths_in(arguments, "extra_include_paths")
    request.build_directory = to_engine(arguments["build_directory"] or "")
    if arguments["with_cuda"] is not None:
        request.with_cuda = bool(arguments["with_cuda"])
    if arguments["with_sycl"] is not None:
        request.with_sycl = bool(arguments["with_sycl"])
    if arguments.get("sycl_sources") or any(file.endswith(".sycl") for file in request.files):
        request.torch_xpu_list = torch_xpu_list()
    if (arch := arguments["arch"]) is not None:
        request.arch = ";".join(map(str, arch)) if isinstance(arch, (list, tuple)) else str(arch)
    request.is_python_module = bool(arguments["is_python_module"])
    request.is_standalone = bool(arguments.get("is_standalone"))
    if arguments.get("embed_runtime"):
        request.embedded_runtime = to_engine(runtime_file())
    request.keep_intermediates = bool(arguments["keep_intermediates"])
    request.use_pch = bool(arguments.get("use_pch"))
    request.force = bool(arguments["force"])
    return request
