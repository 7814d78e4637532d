"""Lean against full, for ATen's and c10's helpers."""

import itertools
import os
import re
import signal

import pytest
import torch

from both_ways import BUILDS, FOLDER, is_slow, load_cases
from helpers import needs_lean, run_cli, start_python
from outcomes import outcome, seed

pytestmark = [needs_lean, pytest.mark.xdist_group("helpers")]

SOURCES = [FOLDER / "helpers" / name for name in ("cases.cpp", "streams.cpp")]
HAS_NO_LOG = os.environ.get("TORCHWICK_WITHOUT") == "symbols"
PAIRS = {
    "alike": lambda: (torch.randn(2, 4), torch.randn(2, 4)),
    "gradients": lambda: (torch.randn(2, 3, requires_grad=True), torch.randn(3)),
    "line": lambda: (torch.randn(2, 2, 4), torch.arange(3)),
    "plane": lambda: (torch.randn(2, 2, 4, 4, requires_grad=True), torch.randn(4, 4).half().t()),
    "volume": lambda: (torch.randn(2, 2, 4, 4, 3), torch.randn(1, 3, dtype=torch.complex64)),
    "views": lambda: ((x := torch.randn(4, 5))[1:, 2:], x[:0]),
    "single": lambda: (torch.randn(1, 2), torch.tensor(True)),
    "scalar": lambda: (torch.tensor(0.5), torch.randn(2, 2, dtype=torch.float64)),
}
OTHER_KINDS = {
    "meta": lambda: (torch.randn(2, 3), torch.empty(2, 3, device="meta")),
    "sparse": lambda: (torch.randn(2, 3), torch.eye(2).to_sparse()),
    "compressed": lambda: (torch.randn(2, 3), torch.eye(2).to_sparse_csr()),
}


@pytest.fixture(scope="module")
def modules(shared_folder):
    return [load_cases(headers, shared_folder, "helpers") for headers in BUILDS]


def without_prefixes(text):
    """Takes the time out of the log's prefix. Without torch's log, an error has no prefix."""
    text = re.sub(r"\[(\w)\d+ [\d:.]+ ", r"[\1 ", text)
    return re.sub(r"\[F \S+\] ", "", text).strip() if HAS_NO_LOG else text


def same(modules, call, make_arguments=tuple):
    results = []
    for module in modules:
        seed(1)
        result = outcome(call.__get__(module), *make_arguments())
        if "error" in result:
            result["error"] = result["error"][0], without_prefixes(result["error"][1])
        results.append(result)
    if "TORCHWICK_WITHOUT" in os.environ and not results[1]["warnings"]:
        results[0]["warnings"] = []  # which a full build printed instead
    assert results[0] == results[1]
    return results[0]


def run_case(modules, name, make):
    def run(module, x, y):
        tensors, text = module.run(name, x, y)
        return *tensors, text

    try:
        return same(modules, run, make)
    except AssertionError as difference:
        raise AssertionError(f"{name} on {make()}") from difference


@pytest.fixture
def always_warns():
    torch.set_warn_always(True)
    yield
    torch.set_warn_always(False)


def test_every_case(modules, always_warns):
    never_succeed = {
        name
        for name in modules[0].names()
        if sum("result" in run_case(modules, name, make) for make in PAIRS.values()) == 0
    }
    assert never_succeed == {
        "checkDefined",
        "checkDim_undefined",
        "checkSameGPU",
        "checkSameGPU_undefined",
        "checkSameType_undefined",
        "empty_negative",
        "no_storage",
        "throw_error",
        "too_many_values",
    }


@pytest.mark.parametrize("make", OTHER_KINDS.values(), ids=OTHER_KINDS)
def test_other_kinds_of_tensor(modules, make):
    names = "checkBackend checkDeviceType checkLayout checkScalarType tensor_type backend options "
    for name in (names + "has_storage is_alias_of rare_devices device_as_key").split():
        run_case(modules, name, make)


@pytest.mark.parametrize("mode", range(7))
def test_interpolate(modules, mode):
    results = []
    settings = [(None, None, False), (True, True, False), (False, False, True)]
    for rank, way, (aligns, recomputes, antialias) in itertools.product(
        range(2, 6), range(5), settings
    ):
        size, scale = [
            ([3] * (rank - 2), None),
            (None, [1.7, 2.0, 0.6][: rank - 2]),
            (None, [2.0] * (rank - 1)),
            ([3], [2.0] * 3),
            (None, None),
        ][way]
        arguments = (torch.randn([2] * rank), mode, size, scale, aligns, recomputes, antialias)
        results.append(same(modules, lambda m, *given: m.interpolate(*given), arguments.__iter__))
    assert any("result" in result for result in results)


@pytest.mark.parametrize("way", range(7))
def test_a_deleter_runs_once_when_the_last_view_is_gone(modules, way):
    def life(module, sizes):
        module.released()
        try:
            view = module.owned(way, sizes).t()
        except (RuntimeError, ValueError) as error:
            return str(error), module.released()
        facts = view.tolist(), view.stride(), view.storage_offset(), view.requires_grad
        before = module.released()
        del view
        return facts, before, module.released()

    if is_slow("tensor-maker") and torch.__version__ < "2.11":
        pytest.skip("this release's stable shim takes no deleter")
    for sizes in ([2, 3], [0, 3], [-1, 2])[: 1 if way == 5 else 3]:
        assert "result" in same(modules, life, [sizes].__iter__)
    if way in (0, 1, 2, 4):
        assert life(modules[0], [2, 3])[1:] == (0, 1)


def test_a_dispatch_mode_sees_what_torch_does_without_its_dispatcher_in_neither(modules):
    class Recorder(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            seen.append(str(operator))
            return operator(*args, **(kwargs or {}))

    x = torch.ones(3)
    for module in modules:
        seen = []
        with Recorder():
            for name in ("pointers", "storage", "has_storage", "empty_cpu"):
                module.run(name, x, x)
        assert seen == ["aten.zero_.default"] * 4


@pytest.mark.parametrize("only_warns", [False, True])
def test_an_alert_follows_the_setting_for_determinism(modules, only_warns):
    torch.use_deterministic_algorithms(True, warn_only=only_warns)
    try:
        results = [outcome(module.run, "alert", *PAIRS["alike"]()) for module in modules]
    finally:
        torch.use_deterministic_algorithms(False)
    assert ("error" in results[0]) == ("error" in results[1]) != only_warns
    assert HAS_NO_LOG or results[0] == results[1]


@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="ASan throws no bad_alloc")
def test_exceptions_from_torch_have_their_own_classes(modules):
    classes = [module.class_of(which) for which in range(5) for module in modules]
    # Through Python, a standard exception has lost its class.
    known = 6 if is_slow("operators") else 10
    assert classes[0:known:2] == classes[1:known:2]
    assert [text.split()[0] for text in classes[1::2]] == [
        "Error",
        "LinAlgError",
        "out_of_range",
        "length_error",
        "bad_alloc",
    ]
    if not is_slow("operators"):
        assert "error" in same(modules, lambda module: module.too_long())


@pytest.mark.parametrize(
    "way", [1, *(pytest.param(way, marks=pytest.mark.slow) for way in (0, 2, 3, 4))]
)
@pytest.mark.skipif(os.name != "posix", reason="it looks for a signal")
def test_the_log_has_the_same_lines_and_a_failed_check_aborts(modules, way):
    code = "import resource, torch, torchwick; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
    results = []
    for module in modules:
        process = start_python(
            code + f"torchwick.load_library({module.__file__!r}).log(torch.ones(2, 3), {way})",
            PYTORCH_API_USAGE_STDERR="1",
        )
        text = process.communicate()[1]
        results.append((process.returncode, without_prefixes(text[text.index("[W") :])))
    assert results[0] == results[1]
    assert results[0][0] == (-signal.SIGABRT if way >= 2 else 0)
    assert "PYTORCH_API_USAGE helpers.log" in results[0][1]


def test_a_scan_alone_finds_no_obstacle_in_names_that_a_macro_pieces_together():
    assert run_cli("check", "--depth", "scan", *map(str, SOURCES)).returncode == 0
