"""`torchwick.audit`: gathers what the engine judges, and returns its report."""

from __future__ import annotations

import os
import sys
import sysconfig
from typing import TYPE_CHECKING, Any

from torchwick._environment import python_abi, torch_root, unserved_platform
from torchwick._paths import AnyPath, to_engine

if TYPE_CHECKING:
    from torchwick import _core

SCHEMA_VERSION = 1

Report = dict[str, Any]


def _text(name: str, value: AnyPath | None) -> str:
    if value is not None and not isinstance(value, (str, os.PathLike)):
        raise TypeError(f"{name} must be text, since 2.10 and 2.1 are one number; got {value!r}")
    if value == "":
        raise ValueError(f"{name} is empty; give it a value, or leave it out")
    return to_engine(value or "")


def new_auditor(here: bool, **asked: AnyPath | None) -> _core.Auditor:
    if reason := unserved_platform():
        raise RuntimeError(reason)
    from torchwick import _core

    root = torch_root()
    machine = _core.Here(
        to_engine(os.path.join(os.path.dirname(_core.__file__), "data")),
        "windows_x86_64" if sys.platform == "win32" else f"linux_{os.uname().machine}",
        python_abi(),
        to_engine(sys.executable),
        to_engine(root),
        to_engine(os.path.dirname(root) or sysconfig.get_path("platlib")),
    )
    torch, python, gpu, driver, glibc = (
        _text(name, asked.get(name)) for name in ("torch", "python", "gpu", "driver", "glibc")
    )
    return _core.Auditor(machine, _core.Question(torch, python, gpu, driver, glibc, here))


def has_fault(package: Report) -> bool:
    return package["verdict"] == "incompatible" or any(
        claim["level"] == "fault" for claim in package["claims"]
    )


def audit(
    *targets: AnyPath,
    torch: AnyPath | None = None,
    python: str | None = None,
    gpu: str | None = None,
    driver: str | None = None,
    glibc: str | None = None,
    here: bool = False,
    env: bool = False,
) -> Report:
    """Reads libraries, wheels, folders or installed packages, without loading them.

    Gives the object that `torchwick audit --json` prints. The keywords ask whether they will run
    in that place, and `env` adds each installed package whose binaries use torch. Unreadable
    input raises ValueError or OSError.
    """
    from torchwick._audit.targets import audit_environment, find_targets

    if not targets and not env:
        raise ValueError("name a library, a wheel, a folder or an installed package, or use --env")
    auditor = new_auditor(
        here or env, torch=torch, python=python, gpu=gpu, driver=driver, glibc=glibc
    )
    packages = [found.audit(auditor) for target in targets for found in find_targets(target)]
    packages += audit_environment(auditor) if env else ()
    return {
        "schema_version": SCHEMA_VERSION,
        "ok": not any(map(has_fault, packages)),
        "history": auditor.releases(),
        "packages": packages,
    }
