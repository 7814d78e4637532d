"""Which runtime serves a wheel, when a process can see several."""

import shutil
import struct
from pathlib import Path

import pytest

import torchwick
from helpers import needs_lean, write
from projects import lend_torch, new_environment, project, run, unpacked, wheel_of
from torchwick._environment import runtime_file

pytestmark = needs_lean

# The error of an operator that does not exist names the runtime's release.
SOURCE = """
#include <torch/extension.h>
struct Box { int n = 7; };
void missing() { TORCHWICK_CALL("missing", ""); }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("missing", missing).def("twice", [](torch::Tensor x) { return x * 2; });
  py::class_<Box>(m, "Box", py::module_local()).def(py::init<>());
  m.def("unbox", [](Box& box) { return box.n; });
}
"""
USE = """
import importlib.machinery, re, sys, torch, types
sys.path += {path}
modules = []
for folder in {folders}:
    loader = importlib.machinery.ExtensionFileLoader(folder + "._C", folder + "/demo/_C.so")
    modules.append(loader.create_module(importlib.machinery.ModuleSpec(loader.name, loader, origin=loader.path)))
    loader.exec_module(modules[-1])
for m in modules:
    assert m.twice(torch.ones(1)).item() == 2
    assert [m.unbox(other.Box()) for other in modules] == [7] * len(modules)
    try: m.missing()
    except RuntimeError as error: print(re.search(r"runtime (\\d)", str(error))[1], end=" ")
assert "torchwick" not in sys.modules
"""


def runtime_of_release(major):
    """This runtime's file, as another major release would have it."""
    own = [int(part) for part in torchwick.__version__.split(".")[:3]]
    data = Path(runtime_file()).read_bytes()
    identity = struct.pack("4I", *own, 3)
    assert data.count(identity) == 1
    data = data.replace(identity, struct.pack("4I", major, *own[1:], 3))
    return data.replace(f"runtime {own[0]}.".encode(), f"runtime {major}.".encode())


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """Has the same wheel with runtimes 2 and 4, and a torchwick of releases 1 and 3."""
    folder = tmp_path_factory.mktemp("runtimes")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORCHWICK_CACHE_DIR", str(folder / "cache"))
        patch.chdir(folder)
        site = unpacked(wheel_of(project({"a.cpp": SOURCE}, 'cxx-flags = ["-O0"]')))
        for major in (2, 4):
            (carried,) = Path(shutil.copytree(site, f"wheel{major}")).glob("*.libs/*.so")
            carried.write_bytes(runtime_of_release(major))
        for major in (1, 3):
            package = write(f"installed{major}/torchwick/__init__.py", "raise SystemExit").parent
            (package / "_runtime.so").write_bytes(runtime_of_release(major))
        lend_torch(new_environment("env"))
    return folder


@pytest.mark.parametrize(
    ("path", "folders", "serving"),
    [
        (["installed1"], ["wheel4", "wheel2"], "4 4"),
        ([], ["wheel2", "wheel4"], "2 4"),
        (["installed3"], ["wheel2", "wheel4"], "3 4"),
    ],
)
def test_each_binary_gets_the_newest_that_is_there(place, path, folders, serving):
    code = USE.format(path=path, folders=folders)
    assert run(place / "env/bin/python", "-I", "-c", code, cwd=place).strip() == serving
