"""Prints the table of the hipify in a torch's folder: a name, a tab and its HIP name on each line.

The engine runs this file by itself. Importing torch would take seconds, and may not be possible.
"""

import importlib
import sys
from pathlib import Path
from types import ModuleType


def hip_names(torch_root: Path) -> dict[str, str]:
    package = sys.modules["hipify"] = ModuleType("hipify")
    package.__path__ = [str(torch_root / "utils" / "hipify")]
    hipify = importlib.import_module("hipify.hipify_python")
    # torch's own CUDA headers are renamed by a rule rather than by its table.
    include = torch_root / "include"
    patterns = ("ATen/cuda/**/*.*", "ATen/native/**/cuda/**/*.*", "THC/*.*")
    headers = [path.relative_to(include).as_posix() for p in patterns for path in include.glob(p)]
    renamed = {name: hipify.get_hip_file_path(name, True) for name in headers}
    return renamed | dict(hipify.PYTORCH_MAP)


if __name__ == "__main__":
    for cuda, hip in hip_names(Path(sys.argv[1])).items():
        print(cuda, hip, sep="\t")
