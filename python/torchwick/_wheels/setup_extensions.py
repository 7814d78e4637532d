"""setuptools' `Extension` objects: made as torch makes them, and read back for the engine."""

from __future__ import annotations

import os
import shlex
import sysconfig
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from torchwick import _core
from torchwick._environment import cuda_folders, kit_folders, torch_build, torch_root
from torchwick._jit.builder_changes import builder_changes
from torchwick._jit.torch_builder import torch_original
from torchwick._paths import AnyPath, from_engine, to_engine
from torchwick._wheels.extension import CUDA_ENDINGS, Extension
from torchwick._wheels.runtime import path_to_runtime

if TYPE_CHECKING:
    import setuptools

_GPU_RUNTIMES = {"cuda": "cudart", "hip": "amdhip64", "xpu": "sycl"}
_TORCH_LIBRARIES = (
    *("c10", "torch", "torch_cpu", "torch_python"),
    *(f"{part}_{gpu}" for part in ("c10", "torch") for gpu in _GPU_RUNTIMES),
)


def _cuda_folder(index: int, cudnn_part: str) -> list[str]:
    kit = cuda_folders()
    cudnn = os.environ.get("CUDNN_HOME") or os.environ.get("CUDNN_PATH")
    folders = [kit[index]] if kit and kit[index] != "/usr/include" else []
    return folders + ([os.path.join(cudnn, cudnn_part)] if cudnn else [])


def _device_type(given: str | bool, cuda: bool) -> str:
    """Before torch 2.6, the first argument was `cuda`, a bool."""
    return "cuda" if cuda or given is True else given or "cpu"


def include_paths(
    device_type: str | bool = "cpu", torch_include_dirs: bool = True, *, cuda: bool = False
) -> list[str]:
    """The folders of torch's own headers and the GPU kit's, of those that are installed."""
    device_type = _device_type(device_type, cuda)
    root = torch_root() if torch_include_dirs else ""
    folders = list(map(from_engine, _core.torch_include_folders(to_engine(root)))) if root else []
    if device_type == "cuda":
        folders += _cuda_folder(1, "include") + list(filter(None, [os.getenv("CUDA_INC_PATH")]))
    if device_type == "xpu" and (kit := kit_folders("sycl")):
        folders += [kit[1], os.path.join(kit[1], "sycl")]
    return folders


def library_paths(
    device_type: str | bool = "cpu",
    torch_include_dirs: bool = True,
    cross_target_platform: str | None = None,
    *,
    cuda: bool = False,
) -> list[str]:
    """The folders of torch's libraries and the GPU kit's, of those that are installed."""
    device_type = _device_type(device_type, cuda)
    if cross_target_platform is not None:
        theirs = torch_original("library_paths")
        return list(theirs(device_type, torch_include_dirs, cross_target_platform))
    root = torch_root() if torch_include_dirs else ""
    folders = [os.path.join(root, "lib")] if root else []
    if device_type == "xpu" and (kit := kit_folders("sycl")):
        folders.append(kit[2])
    has_lib64 = os.path.isdir(os.path.join(os.getenv("CUDNN_HOME", "/"), "lib64"))
    return folders + (
        _cuda_folder(2, "lib64" if has_lib64 else "lib") if device_type == "cuda" else []
    )


def _make(device_type: str, *args: Any, **kwargs: Any) -> setuptools.Extension:
    import setuptools

    libraries = ["c10", "torch", "torch_cpu"]
    libraries += [] if kwargs.get("py_limited_api") else ["torch_python"]
    if device_type != "cpu":
        gpu = "hip" if device_type == "cuda" and torch_build() == "hip" else device_type
        libraries += [_GPU_RUNTIMES[gpu], f"c10_{gpu}", f"torch_{gpu}"]
    added = {
        "include_dirs": include_paths(device_type),
        "library_dirs": library_paths(device_type),
        "libraries": libraries,
    }
    kwargs |= {key: [*(kwargs.get(key) or ()), *more] for key, more in added.items()}
    kwargs["language"] = "c++"
    return setuptools.Extension(*args, **kwargs)


def CppExtension(
    name: str, sources: Sequence[AnyPath], *args: Any, **kwargs: Any
) -> setuptools.Extension:
    """A `setuptools.Extension` that uses torch. It takes that class's arguments."""
    return _make("cpu", name, sources, *args, **kwargs)


def CUDAExtension(
    name: str, sources: Sequence[AnyPath], *args: Any, **kwargs: Any
) -> setuptools.Extension:
    """As `CppExtension`, with CUDA. `dlink` or `dlink_libraries` links relocatable device code."""
    libraries = kwargs.pop("dlink_libraries", None) or []
    if kwargs.pop("dlink", False) or libraries:
        flags = kwargs.get("extra_compile_args") or {}
        flags = dict(flags) if isinstance(flags, dict) else {"cxx": flags, "nvcc": flags}
        folders = [*(kwargs.get("library_dirs") or ()), *library_paths("cuda")]
        # Without code for it, this option only needs a library that some toolkits lack.
        optimised = libraries or any("lto" in str(flag) for flag in flags.get("nvcc", ()))
        flags["nvcc_dlink"] = [
            *flags.get("nvcc_dlink", ()),
            "-dlink",
            *(f"-L{folder}" for folder in folders),
            *(f"-l{library}" for library in libraries),
            *(["-dlto"] if optimised else []),
        ]
        kwargs["extra_compile_args"] = flags
    return _make("cuda", name, sources, *args, **kwargs)


def SyclExtension(
    name: str, sources: Sequence[AnyPath], *args: Any, **kwargs: Any
) -> setuptools.Extension:
    """As `CppExtension`, with SYCL. The flags for its `.sycl` files go under the key "sycl"."""
    return _make("xpu", name, sources, *args, **kwargs)


def _texts(items: Iterable[AnyPath] | None) -> list[str]:
    return [os.fspath(item) for item in items or () if item]


def has_source(extension: setuptools.Extension, *endings: str) -> bool:
    return any(path.endswith(endings) for path in _texts(extension.sources))


def uses_torch(extension: setuptools.Extension) -> bool:
    headers = (os.path.join(path, "torch/extension.h") for path in _texts(extension.include_dirs))
    return (
        any(library in _TORCH_LIBRARIES for library in extension.libraries)
        or has_source(extension, *CUDA_ENDINGS, ".sycl")
        or any(map(os.path.exists, headers))
    )


def _python_flags(command: Any) -> list[str]:
    """Python's own, as torch passes them. Its -g is slow, and is kept only if asked for."""
    words = getattr(command.compiler, "compiler_so", [])
    flags = words[next((i for i, word in enumerate(words) if word.startswith("-")), len(words)) :]
    asked = command.debug or "-g" in os.environ.get("CFLAGS", "").split()
    return [flag for flag in flags if flag != "-g"] + (["-g"] if asked else [])


def _shared(command: Any, option: str, attribute: str) -> list[Any]:
    """A setting for all extensions, which a subclass may have changed in the compiler object."""
    return list(getattr(command.compiler, attribute, getattr(command, option)) or ())


def _link_flags(extension: Any, command: Any) -> list[str]:
    folders = _texts([*extension.library_dirs, *_shared(command, "library_dirs", "library_dirs")])
    names = [*extension.libraries, *_shared(command, "libraries", "libraries")]
    run_paths = [
        *extension.runtime_library_dirs,
        *_shared(command, "rpath", "runtime_library_dirs"),
    ]
    # Python's own link flags name this machine's folders.
    pythons = shlex.split(
        " ".join(str(sysconfig.get_config_var(n) or "") for n in ("LDSHARED", "LDFLAGS"))
    )
    added = [
        f
        for f in getattr(command.compiler, "linker_so", [])[1:]
        if f.startswith(("-l", "-L", "-Wl,")) and f not in pythons
    ]
    return [
        *(from_environment := shlex.split(os.environ.get("LDFLAGS", ""))),
        *(flag for flag in added if flag not in from_environment),
        *_texts([*extension.extra_objects, *_shared(command, "link_objects", "objects")]),
        *(f"-L{folder}" for folder in folders if folder not in library_paths()),
        *(word for path in _texts(run_paths) for word in ("-Xlinker", "-rpath", "-Xlinker", path)),
        *(
            f"-l{name}"
            for name in names
            if name not in (*_TORCH_LIBRARIES, *_GPU_RUNTIMES.values())
        ),
        *(f for f in _texts(extension.extra_link_args) if f[2:] not in _TORCH_LIBRARIES),
    ]


def _macro_flags(extension: Any, command: Any) -> list[str]:
    """As distutils has it, a name alone undefines, and a value of None defines without one."""
    options = [*(command.define or ()), *((name,) for name in command.undef or ())]
    macros = [*extension.define_macros, *((name,) for name in extension.undef_macros)]
    macros += getattr(command.compiler, "macros", options)
    return [
        f"-D{name}{'' if rest[0] is None else f'={rest[0]}'}" if rest else f"-U{name}"
        for name, *rest in macros
    ]


def carried_runtime(extension: Any, command: Any) -> str:
    """The path from its binary to the runtime in its wheel; empty if there is to be none."""
    module = command.get_ext_fullname(extension.name)
    return path_to_runtime(command.distribution.get_name(), module) if command.carry_runtime else ""


def describe(extension: Any, command: Any) -> Extension:
    """`command` is a finalized build_ext."""
    shared = _macro_flags(extension, command)
    flags = extension.extra_compile_args
    common = [*_python_flags(command), *shared, *([] if isinstance(flags, dict) else _texts(flags))]
    flags = flags if isinstance(flags, dict) else {"cxx": flags, "nvcc": flags}
    links_gpu = not {"cudart", "amdhip64"}.isdisjoint(extension.libraries)
    with_cuda = links_gpu or has_source(extension, *CUDA_ENDINGS)
    with_sycl = "sycl" in extension.libraries or has_source(extension, ".sycl")
    device_type = "cuda" if with_cuda else "xpu" if with_sycl else "cpu"
    # The engine adds these itself, or lean headers in their place.
    known = {os.path.realpath(path) for path in include_paths(device_type)}
    known.add(os.path.realpath(sysconfig.get_path("include")))
    # An isolated build's own folder has a new name each time, which would defeat the cache.
    shared_folders = filter(os.path.isdir, _texts(_shared(command, "include_dirs", "include_dirs")))
    folders = [*_texts(extension.include_dirs), *shared_folders]
    nvcc_flags = _texts(flags.get("nvcc"))
    if has_source(extension, *CUDA_ENDINGS):
        nvcc_flags = builder_changes().nvcc_flags(nvcc_flags)
    return Extension(
        extension.name,
        os.getcwd(),
        _texts(extension.sources),
        [folder for folder in folders if os.path.realpath(folder) not in known],
        [*_python_flags(command), *shared, *_texts(flags.get("cxx"))],
        [*shared, *nvcc_flags],
        _link_flags(extension, command),
        _texts(flags.get("sycl")),
        [f for f in _texts(flags["nvcc_dlink"]) if f != "-dlink"]
        if "nvcc_dlink" in flags
        else None,
        with_cuda=with_cuda,
        with_sycl=with_sycl,
        headers=command.headers,
        device_code=command.device_code,
        force=bool(command.force),
        oldest_python=command.oldest_python() if extension.py_limited_api else "",
        common_flags=common,
        carried_runtime=carried_runtime(extension, command),
    )
