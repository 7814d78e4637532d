"""Carries out one command that the wrapper is given."""

from __future__ import annotations

import os
from collections.abc import Sequence

from torchwick import _core
from torchwick._environment import device_code_unless_set, python_environment, runtime_file
from torchwick._jit.builds import ExecutionOptions
from torchwick._jit.executors import from_environment
from torchwick._paths import from_engine, remove_at_exit, to_engine
from torchwick._reporter import Reporter, announce_build, say


def read_command(
    words: Sequence[str], folder: str, root: str, runtime: str = ""
) -> _core.WrappedCommand:
    """A compile's placeholder is written by this. `runtime` is the path to a wheel's."""
    folder, root, runtime = map(to_engine, (folder, root, runtime))
    return _core.wrap(list(map(to_engine, words)), folder, root, runtime, python_environment())


def variables_for(command: _core.WrappedCommand) -> dict[str, str]:
    """With these, the engine chooses the compilers that the commands name."""
    named = {"CXX": command.cxx, "PYTORCH_NVCC": command.nvcc}
    return {name: from_engine(value) for name, value in named.items() if value}


def build_binary(
    command: _core.WrappedCommand, headers: str, device_code: str, embeds_runtime: bool
) -> None:
    os.environ.update(variables_for(command))
    environment = python_environment()
    environment.torch_root = command.torch_root
    request = command.request
    request.headers = headers
    request.device_code = device_code_unless_set(device_code)
    if embeds_runtime:
        request.embedded_runtime = to_engine(runtime_file())
    if arch := os.environ.get("TORCHWICK_ARCH"):
        request.arch = arch
    name = os.path.basename(from_engine(command.output))
    reporter = Reporter(name, bool(os.environ.get("TORCHWICK_VERBOSE")), logger=None)
    with from_environment() as executor:
        try:
            result = ExecutionOptions(executor).build(request, environment, reporter)
        except _core.PredictionMissed as error:
            reason = str(error).splitlines()[0]
            say(f"{name} needs torch's own headers: {reason}")
            request.headers = "full"
            result = ExecutionOptions(executor).build(request, environment, reporter)
        else:
            reason = result.reason
    if result.temporary_folder:
        remove_at_exit(result.temporary_folder)
    _core.replace_with_copy(command.output, result.path)
    announce_build(name, result.cached, reason)
