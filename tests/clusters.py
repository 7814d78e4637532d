"""Real Ray and Dask clusters on loopback, whose workers have neither torch nor the caller's files."""

import contextlib
import os
import secrets
import shutil
import socket
import subprocess
import sysconfig
import venv
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

import psutil

import torchwick
from helpers import wait_until

CAN_HIDE_FILES = (
    shutil.which("unshare") is not None
    and subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode == 0
)
# Ray would replace 127.0.0.1 with the machine's outer address.
HOST = "127.0.0.2"
# Ray reads these when it is imported.
os.environ |= {
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "1000",
}


def python_without_torch(folder):
    """An environment with its own copy of torchwick, and every other package of this one."""
    venv.create(folder, symlinks=True)
    packages = next(Path(folder).glob("lib/*/site-packages"))
    for entry in Path(sysconfig.get_path("platlib")).iterdir():
        if not entry.name.startswith(("torch", "functorch", "nvidia")):
            (packages / entry.name).symlink_to(entry)
    shutil.copytree(Path(torchwick.__file__).parent, packages / "torchwick")
    return str(Path(folder, "bin/python"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def kill_all(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        for each in [process, *psutil.Process(process.pid).children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


class WorkerMachine:
    """Where workers run. The folder `hidden` is empty to them, if the system allows that."""

    def __init__(self, python, folder, hidden):
        self.python, self.folder, self.hidden = python, Path(folder), Path(hidden)
        self.hidden.mkdir(exist_ok=True)
        self.folder.mkdir(exist_ok=True)
        self.compilers = {}  # by a worker's name

    def start(self, name, words, variables=None, **options):
        own = {"TORCHWICK_CACHE_DIR": str(self.folder / name), "TORCH_CUDA_ARCH_LIST": "9.0"}
        own |= {"CXX": str(self.compilers[name])} if name in self.compilers else {}
        hide = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', self.hidden]
        return subprocess.Popen(
            [*(hide if CAN_HIDE_FILES else []), self.python, *map(str, words)],
            env=os.environ | own | (variables or {}),
            cwd=self.folder,
            **options,
        )

    def has_built(self, name):
        return any((self.folder / name).glob("v1/entries/*/*/*.so"))


class Apart(Executor):
    """Runs each task in a new process of a machine, and counts them."""

    def __init__(self, machine, **variables):
        self.machine, self.variables, self.tasks = machine, variables, 0
        self.threads = ThreadPoolExecutor(2)

    def submit(self, function, request):
        self.tasks += 1
        return self.threads.submit(self.run, function, request)

    def run(self, function, request):
        code = (
            f"import sys; from {function.__module__} import {function.__name__} as f;"
            "sys.stdout.buffer.write(f(sys.stdin.buffer.read()))"
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return self.machine.start("apart", ["-c", code], self.variables, **pipes).communicate(
            request
        )[0]


@contextlib.contextmanager
def _running(machine, head, worker, host, wait_for_nodes=lambda count: None):
    port = free_port()
    with open(machine.folder / "log", "w") as log:
        output = {"stdout": log, "stderr": log}
        processes = [machine.start("head", head(port), **output)]
        try:
            wait_until(lambda: is_listening(port, host))
            for name in ("first", "second"):
                wait_for_nodes(len(processes))
                processes.append(machine.start(name, worker(port, name), **output))
            yield f"{host}:{port}", processes[1]
        finally:
            for process in processes:
                kill_all(process)


@contextlib.contextmanager
def dask_cluster(machine):
    """Gives an executor, its address, and the process of the worker "first"."""
    from distributed import Client

    def head(port):
        module = "distributed.cli.dask_scheduler"
        return f"-m {module} --host 127.0.0.1 --port {port} --no-dashboard --dashboard-address 127.0.0.1:0".split()

    def worker(port, name):
        module = "distributed.cli.dask_worker"
        return f"-m {module} 127.0.0.1:{port} --host 127.0.0.1 --name {name} --nthreads 1 --no-nanny --no-dashboard".split()

    with (
        _running(machine, head, worker, "127.0.0.1") as (address, first),
        Client(address) as client,
    ):
        client.wait_for_workers(2, timeout=120)
        yield client.get_executor(pure=False), f"dask:{address}", first


@contextlib.contextmanager
def ray_cluster(machine):
    import tempfile

    import ray

    start = f"-m ray.scripts.scripts start --block --node-ip-address {HOST} --object-store-memory 100000000 --num-gpus 0 --disable-usage-stats"

    # Its sockets need a short path.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:

        def head(port):
            return f"{start} --head --port {port} --num-cpus 0 --include-dashboard false --temp-dir {folder}".split()

        def worker(port, name):
            return f"{start} --address {HOST}:{port} --num-cpus 1".split()

        # A node takes the first socket name that is not there, so two that start together collide.
        def wait_for_nodes(count):
            sockets = Path(folder, "session_latest/sockets")
            wait_until(lambda: len(list(sockets.glob("raylet*"))) == count)

        with _running(machine, head, worker, HOST, wait_for_nodes) as (address, first):
            ray.init(address, log_to_driver=False, _node_ip_address=HOST)
            try:
                wait_until(lambda: ray.cluster_resources().get("CPU") == 2)
                yield torchwick.RayExecutor(), f"ray:{address}", first
            finally:
                ray.shutdown()
