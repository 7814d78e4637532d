import os

import pytest
from hypothesis import Phase, settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
# On the slower routes, shrinking a failure would take many minutes.
settings.register_profile("quick", settings.get_profile("seeded"), phases=[Phase.generate])
settings.load_profile("quick" if os.environ.get("TEST_WITHOUT") else "seeded")

for variable in list(os.environ):
    if variable.startswith("TORCHWICK_") or variable in (
        "TORCH_EXTENSIONS_DIR",
        "MAX_JOBS",
        "RANK",
        "PYTORCH_ROCM_ARCH",
        "TORCH_XPU_ARCH_LIST",
    ):
        del os.environ[variable]
# No test's cache lasts long enough to repay a precompiled header.
os.environ["TORCHWICK_PCH"] = "0"
# scripts/test-routes runs tests with some of torch hidden from the runtime.
if os.environ.get("TEST_WITHOUT"):
    os.environ["TORCHWICK_WITHOUT"] = os.environ["TEST_WITHOUT"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Every test starts with an empty cache and one GPU architecture."""
    monkeypatch.setenv("TORCHWICK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "8.0+PTX")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """A build directory for slow builds, which parallel workers then do only once."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "shared"


@pytest.fixture(scope="session")
def both(shared_folder):
    """tests/differential/cases.cpp, built lean and full."""
    from both_ways import BUILDS, load_cases

    return [load_cases(headers, shared_folder) for headers in BUILDS]


@pytest.fixture
def no_torch(monkeypatch):
    """The auditor sees no installed torch."""
    monkeypatch.setattr("torchwick._audit.report.torch_root", lambda: "")


@pytest.fixture(scope="session")
def worker_python(tmp_path_factory):
    from clusters import python_without_torch

    return python_without_torch(tmp_path_factory.mktemp("python"))


@pytest.fixture
def machine(worker_python, tmp_path, monkeypatch):
    """Workers' place. The test runs in a folder that they cannot see, with its cache."""
    from clusters import WorkerMachine

    machine = WorkerMachine(worker_python, tmp_path / "workers", tmp_path / "caller")
    monkeypatch.chdir(machine.hidden)
    monkeypatch.setenv("TORCHWICK_CACHE_DIR", str(machine.hidden / "cache"))
    return machine
