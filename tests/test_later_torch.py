"""A later torch gives the right result or a clear error.

scripts/test-routes and scripts/test-backdated have the slower checks.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import torchwick
from helpers import needs_lean, run_python
from torchwick import _runtime

pytestmark = needs_lean

# A binary's call of an operator, as if it had been built against an earlier schema.
EARLIER = r"""
#define CALL(...) TORCHWICK_CALL(__VA_ARGS__)
using torch::Tensor;
Tensor without_number(Tensor x) { CALL("add.Tensor", "T", argument(x), argument(x)); return results.tensor(); }
Tensor without_real(Tensor x) { CALL("leaky_relu", "T", argument(x)); return results.tensor(); }
Tensor without_list(Tensor x) { CALL("rot90", "T", argument(x)); return results.tensor(); }
Tensor without_text(Tensor x) { CALL("gelu", "T", argument(x)); return results.tensor(); }
Tensor without_options(Tensor x) { CALL("ones_like", "T", argument(x)); return results.tensor(); }
Tensor without_sizes(Tensor x) {
  std::vector<int64_t> window = {2};
  CALL("max_pool1d", "T", argument(x), argument(at::IntArrayRef(window)));
  return results.tensor();
}
Tensor before_out(Tensor x) {
  Tensor out = torch::empty_like(x);
  CALL("add.out", "R", argument(x), argument(x), mutated(out));
  return out;
}
Tensor first_result(Tensor x) { CALL("max.dim", "T", argument(x), argument(int64_t{1})); return results.tensor(); }
Tensor two_results(Tensor x) {
  std::vector<int64_t> shape = {2};
  CALL("native_layer_norm", "TT", argument(x), argument(at::IntArrayRef(shape)), tw_value{}, tw_value{}, argument(1e-5));
  Tensor normalised = results.tensor(0);
  return normalised + results.tensor(1);
}
int64_t now_symbolic(Tensor x) { CALL("sym_numel", "i", argument(x)); return results.values[0].i; }
void removed(Tensor x) { CALL("gone.overload", "T", argument(x)); }
void needs_more(Tensor x) { CALL("add.Tensor", "T", argument(x)); }
void takes_less(Tensor x) { CALL("relu", "T", argument(x), argument(true)); }
void other_result(Tensor x) { CALL("unbind.int", "T", argument(x), argument(int64_t{0})); }
void fewer_results(Tensor x) { CALL("relu", "TT", argument(x)); }
void another_out(Tensor x) { CALL("max.dim_max", "R", argument(x), argument(int64_t{1}), argument(false), mutated(x)); }
"""
BRIDGED = {
    "without_number": "x + x",
    "without_real": "torch.nn.functional.leaky_relu(x)",
    "without_list": "torch.rot90(x)",
    "without_text": "torch.nn.functional.gelu(x)",
    "without_options": "torch.ones_like(x)",
    "without_sizes": "torch.max_pool1d(x, 2)",
    "before_out": "x + x",
    "first_result": "x.max(1).values",
    "two_results": "sum(torch.native_layer_norm(x, [2], None, None, 1e-5)[:2])",
    "now_symbolic": "4",
}
REFUSED = ["needs_more", "takes_less", "other_result", "fewer_results", "another_out"]

FEATURES = r"""
#include <ATen/Parallel.h>
#include <thread>
using torch::Tensor;
Tensor add(Tensor x) { return x + 1; }
std::vector<Tensor> many(Tensor x, at::Generator generator) {
  using namespace torch::indexing;
  std::vector<Tensor> all = {x.index({Slice(1), None}), x.index_put({torch::tensor({0})}, x[1] * 2),
                             at::rand({2}, generator), torch::full({1}, x[0][1].item<float>(), torch::Device("cpu"))};
  c10::InferenceMode inference;
  all.push_back(torch::full({1}, (x * 2).is_inference() + x.data_ptr<float>()[1]));
  return all;
}
void warn(Tensor x) { TORCH_WARN("sizes ", x.sizes(), " of ", x.dtype()); }
void fail(Tensor x) { x.size(7); }
Tensor in_thread(Tensor x) {
  Tensor result;
  std::thread([&] { result = x * 3; }).join();
  return result;
}
// The GIL keeps these calls apart in a full build.
int overlap(Tensor x) {
  static int inside = 0;
  const int seen = ++inside;
  for (int i = 0; i < 20; ++i) x = x + 1;
  --inside;
  return seen;
}
Tensor kernel(const Tensor& x, int64_t row) { TORCH_CHECK_TYPE(row < 9, "no such row"); return x[row]; }
TORCH_LIBRARY(later, m) { m.def("row(Tensor x, *, int row=1) -> Tensor", kernel); }
"""
USE_FEATURES = """
    import concurrent.futures, pytest, torch, torchwick
    from torch.multiprocessing.reductions import StorageWeakRef
    from torchwick import _runtime
    {before}
    m = torchwick.load_library({binary!r})
    x = torch.tensor([[2., -1.], [1., 4.]])
    expected = [x[1:, None], torch.stack([x[1] * 2, x[1]]), torch.rand(2, generator=torch.Generator().manual_seed(1)),
                torch.tensor([-1.]), torch.tensor([0.])]
    with torch.device("meta"):
        torch.testing.assert_close(m.many(x, torch.Generator().manual_seed(1)), expected)
    with pytest.warns(UserWarning, match=r"sizes .2, 2. of float"):
        m.warn(x)
    pytest.raises(IndexError, m.fail, x).match("Dimension out of range")
    assert m.in_thread(x).equal(x * 3)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert set(pool.map(m.overlap, [x] * 40)) == {{1}}
    assert torch.ops.later.row(x).equal(x[1])
    pytest.raises(TypeError, torch.ops.later.row, x, row=9).match("no such row")
    pytest.raises(IndexError, torch.ops.later.row, x, row=5)
    for function in (m.add, torch.ops.later.row):
        given = torch.ones(2, 2)
        storages = [StorageWeakRef(each.untyped_storage()) for each in (given, function(given))]
        del given
        assert all(storage.expired() for storage in storages)
    print(*_runtime.slow_features())
"""


@pytest.fixture(scope="module")
def earlier(shared_folder):
    functions = [*BRIDGED, *REFUSED, "removed"]
    return str(
        torchwick.build_inline(
            "earlier", EARLIER, functions=functions, headers="lean", build_directory=shared_folder
        )
    )


@pytest.fixture(scope="module")
def features(shared_folder):
    functions = ["add", "many", "warn", "fail", "in_thread", "overlap"]
    return str(
        torchwick.build_inline(
            "features", FEATURES, functions=functions, headers="lean", build_directory=shared_folder
        )
    )


def test_a_tested_torch_needs_no_slower_route():
    assert (
        run_python(
            "from torchwick import _runtime; print(_runtime.slow_features())", TORCHWICK_WITHOUT=""
        )
        == "[]"
    )


@pytest.mark.parametrize("without", ["", "symbols"])
def test_added_arguments_get_their_defaults_and_added_results_are_dropped(earlier, without):
    run_python(
        f"""
        import pytest, torch, torchwick
        m, x = torchwick.load_library({earlier!r}), torch.tensor([[2., -1.], [1., 4.]])
        for name, expected in {BRIDGED}.items():
            torch.testing.assert_close(getattr(m, name)(x), eval(expected), msg=name)
        for name in {REFUSED}:
            pytest.raises(RuntimeError, getattr(m, name), x).match("aten::.* other arguments or results in torch 2.*Rebuild")
        pytest.raises(RuntimeError, m.removed, x).match("aten::gone.overload, which torch 2.* does not have")
        assert x._use_count() == 1
        """,
        TORCHWICK_WITHOUT=without,
    )


def test_only_an_unknown_type_sends_an_operator_through_python():
    assert _runtime.is_called_directly(("max_pool1d", "T", 2))
    assert _runtime.is_called_directly(("native_layer_norm", "T", 5))
    assert not _runtime.is_called_directly(("sym_numel", "i", 1))


@pytest.mark.parametrize("without", ["symbols", "symbols,torch_tensor_*", "layouts"])
def test_features_work_without_torchs_private_symbols_or_known_layouts(features, without):
    layouts = set(_runtime.layouts()) - {"tensors"}
    names = layouts if without == "layouts" else {without}
    code = USE_FEATURES.format(before="", binary=features)
    assert layouts - {"pybind11", "philox", "tensor-objects", "value-objects"} <= set(
        run_python(code, TORCHWICK_WITHOUT=",".join(names)).split()
    )


def test_the_rest_stays_direct_when_one_feature_is_lost(features):
    before = "assert _runtime.is_called_directly(('add.Tensor', 'T', 3))"
    code = USE_FEATURES.format(before=before, binary=features)
    assert run_python(code, TORCHWICK_WITHOUT="_ZN2at4_ops10mul_Scalar*,indices") == "indices"


def test_no_private_python_name_is_needed_to_import(features):
    code = f"""
        import sys, torch, torchwick
        private = {{name: vars(torch._C).pop(name) for name in list(vars(torch._C)) if name[0] == "_" != name[1]}}
        def only_for_torch(name):
            if name not in private or not sys._getframe(1).f_globals["__name__"].startswith("torch."):
                raise AttributeError(name)
            return private[name]
        torch._C.__getattr__ = only_for_torch
        del torch.DispatchKeySet
        x = torchwick.load_library({features!r}).add(torch.ones(2, 1))
        print(torch.ops.later.row(x).item())
    """
    assert run_python(code) == "2.0"


def test_what_no_route_serves_names_the_feature_the_versions_and_the_cure(features):
    message = f"runtime {torchwick.__version__} cannot reach in torch {torch.__version__}. Run `pip install --upgrade torchwick`"
    code = f"""
        import torch, torchwick
        del torch.inference_mode
        try: torchwick.load_library({features!r}).many(torch.ones(2, 2), torch.Generator())
        except (ImportError, RuntimeError) as error: print(type(error).__name__, error)
    """
    for without, start in [
        ("inference-mode", "RuntimeError this extension needs guards.inference"),
        ("tensors", "ImportError this extension needs tensors"),
    ]:
        printed = run_python(code, TORCHWICK_WITHOUT=without)
        assert printed.startswith(start)
        assert message in printed


@pytest.mark.slow
@pytest.mark.xdist_group("differential")
def test_the_differential_suite_passes_without_private_symbols(both, tmp_path):
    (folder := tmp_path / "prebuilt").mkdir()
    for module in both:
        (folder / f"{module.__name__}.so").symlink_to(module.__file__)
    # torch::class_ has no slower route, and its own tests check the error that says so.
    files = sorted(Path(__file__).parent.glob("test_differential*.py"))
    files.remove(Path(__file__).with_name("test_differential_classes.py"))
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            "-k",
            "not random_tensors",
            *files,
        ],
        env=os.environ | {"TEST_WITHOUT": "symbols", "PREBUILT": str(folder), "PYTEST_ADDOPTS": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout


def test_the_docs_name_every_layout():
    text = (Path(__file__).parents[1] / "docs/later-torches.md").read_text()
    assert [name for name in _runtime.layouts() if f"`{name}`" not in text] == []


def test_a_misspelt_name_to_do_without_is_refused():
    code = "from torchwick import _runtime\ntry: _runtime.self_check()\nexcept ImportError as e: print(e)"
    assert 'TORCHWICK_WITHOUT has "generator"' in run_python(
        code, TORCHWICK_WITHOUT="lists, generator"
    )
