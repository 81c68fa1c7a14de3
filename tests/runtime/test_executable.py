"""Compiling, the cache, and calling."""

import gc

import numpy as np
import pytest
from support import assert_all_close, compiled, normal
from support.recorded import Case

import pyir
from pyir import f32, f64, i64
from pyir.compiler.iree_compile import Compilation


@pytest.fixture
def compiles(monkeypatch, tmp_path):
    """Counts the runs of IREE's compiler, with a cache that starts empty."""
    runs, finish = [], Compilation.finish
    monkeypatch.setenv("PYIR_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(Compilation, "finish", lambda *given: runs.append(1) or finish(*given))
    return runs


@pytest.fixture(scope="module")
def affine():
    return compiled(lambda x, shift, n: x * n + shift, f32[None, 2], f32[None, 2], i64)


def test_a_new_size_does_not_reach_the_compiler(compiles):
    case = Case("dense_depthwise_squeeze_excite")
    assert len({run["in.0"].shape for run in case.runs}) == 3
    case.check_forward(pyir.compile(case.program))
    assert len(compiles) == 1


def test_the_cache_ignores_weights_and_threads_but_not_the_program(compiles, tmp_path):
    def linear(w, factor=2):
        return pyir.trace(lambda x: factor * x @ w, f64[8])

    x, first, second = normal(8), normal(8, 8), normal(8, 8, seed=1)
    pyir.compile(linear(first))
    assert_all_close(pyir.compile(linear(second), threads=1)(x), [2 * x @ second])
    assert len(compiles) == 1
    (entry,) = (tmp_path / "cache").iterdir()
    entry.write_bytes(entry.read_bytes()[:-9])
    assert_all_close(pyir.compile(linear(first))(x), [2 * x @ first])
    assert_all_close(pyir.compile(linear(first, 3))(x), [3 * x @ first])
    assert len(compiles) == 3


def test_weights_are_replaced_with_no_compile(compiles):
    program = pyir.trace(lambda x: x @ normal(8, 8), f64[8])
    function, w = pyir.compile(program), normal(8, 8, seed=1)
    function.set_parameters({"constant_0": w})
    expected, w[:] = np.ones(8) @ w, 0
    assert_all_close(function(np.ones(8)), [expected])
    assert len(compiles) == 1


def test_a_compiled_file_holds_the_weights_and_the_signature(tmp_path):
    case = Case("flow_gru_cell")
    pyir.compile_to_file(case.backward(), tmp_path / "模型.vmfb")
    function = pyir.load_compiled(tmp_path / "模型.vmfb")
    assert function.signature == case.backward().signature
    case.check_backward(function)


def test_arguments_in_order_or_by_name_and_in_any_layout(affine):
    assert str(affine.inputs[0]) == "x: float32[?, 2]"
    x = normal(4, 6, dtype=np.float32)
    frozen = np.broadcast_to(x[0, :2], (4, 2))
    for given in (
        x[:, :2],
        x[::-1, ::3],
        np.asfortranarray(x[:, :2]),
        frozen,
        x[:, :2].astype(">f4"),
    ):
        assert_all_close(affine(given, n=3, shift=[[1.0, 2.0]]), [given * 3 + np.float32([1, 2])])
    assert affine(x[:0, :2], x[:1, :2], 1)[0].shape == (0, 2)


def test_results_share_memory_with_nothing_and_outlive_the_executable():
    function, x = compiled(lambda x: (x, x, x * 2), f64[3]), normal(3)
    first, second, doubled = function(x)
    first[:] = 0
    function(x + 1)
    del function
    gc.collect()
    assert_all_close([x, second, doubled], [normal(3), normal(3), 2 * normal(3)])


X = np.zeros((3, 2), np.float32)


@pytest.mark.parametrize(
    ("arguments", "named", "message"),
    [
        ((X, X), {}, "got none for 'n'"),
        ((X, X, 1, 1), {}, "takes 3 arguments .* but got 4"),
        ((X, X, 1), {"x": X}, "'x' is given twice"),
        ((X, X), {"m": 1}, "'m' is not one of them"),
        ((X.astype(float), X, 1), {}, r"'x' must be float32\[\?, 2\], not float64\[3, 2\]"),
        ((X, X[0], 1), {}, r"'shift' must be .* not float32\[2\]"),
        ((X.T, X, 1), {}, r"'x' must be .* not float32\[2, 3\]"),
        ((X, X, 1.5), {}, r"'n' must be int64\[\], not float64"),
    ],
)
def test_bad_arguments(affine, arguments, named, message):
    with pytest.raises(pyir.ArgumentError, match=message):
        affine(*arguments, **named)


def test_extents_that_disagree_at_run_time(affine):
    with pytest.raises(pyir.ExecutionError, match=r"pd\.add .* do not broadcast"):
        affine(X, X[:2], 1)


@pytest.mark.parametrize("options", [{"threads": 0}, {"device": "tpu"}, {"target": "z80"}])
def test_bad_options(options):
    with pytest.raises(pyir.Error, match=str(*options.values())):
        compiled(lambda x: x, f32, **options)
