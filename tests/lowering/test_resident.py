"""Resident code beside the hosted form, and staying in control of a loop."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from support import assert_all_close, backward, compiled, normal
from support.recorded import Case

import pyir
from pyir import f32, f64, i64, pd

FORMS = pytest.mark.parametrize("resident", [True, False], ids=["resident", "hosted"])


@pytest.mark.parametrize(
    "name", ["array_push_pop", "flow_growing_concat", "flow_inplace_rows", "flow_if_in_while"]
)
def test_the_hosted_form(name):
    case = Case(name)
    case.check_backward(pyir.compile(case.backward(), resident=False))


def test_check_nan_names_the_op_the_line_and_the_trip():
    def f(x):
        return pd.fori_loop(0, 9, lambda i, x: pd.log(x) + 0.5, x)

    function, line = compiled(f, f64, check_nan=True), f.__code__.co_firstlineno + 1
    # 1, 0.5, -0.19, and then the logarithm fails.
    with pytest.raises(
        pyir.ExecutionError, match=rf"pd\.log \(test_resident\.py:{line}:.*NaN, in trip 2"
    ):
        function(1.0)
    with pytest.raises(pyir.ExecutionError, match="the argument 'x' holds a NaN"):
        function(np.nan)


@FORMS
def test_print_in_a_loop(resident, capfd):
    def f(x):
        return pd.fori_loop(0, 3, lambda i, x: pd.print(x * 3, message="now"), x)

    assert backward(f, f64, resident=resident)(2.0, 1.0) == (54, 27)
    printed = capfd.readouterr().err
    assert printed.count("now") == 3
    assert printed.index("18") < printed.index("54")


def test_stacks_and_arrays_grow_and_are_used_again():
    def f(x, n):
        def trip(i, items):
            return pd.array_write(items, pd.array_read(items, i) * x)

        items = pd.fori_loop(0, n, trip, pd.array_write(pd.create_array("float64"), x))
        return pd.array_read(items, n)

    function = backward(f, f64[None], i64)
    for width, n in [(3, 5), (1, 30_000), (5000, 40), (2, 0), (7, 3000)]:
        x = 1 + normal(width) / 1e5
        assert_all_close(function(x, n, np.ones(width)), [x ** (n + 1), (n + 1) * x**n])


def test_a_stack_of_mixed_tuples_checks_what_is_popped():
    def f(x, is_right):
        _, inlet, outlet = pd.cf.stack_create()
        pd.cf.tuple_push(inlet, [x, x.sum()])
        pd.cond(is_right, lambda: pd.cf.tuple_push(inlet, [x * 2]), lambda: ())
        return pd.cf.tuple_pop(outlet, like=[x]), pd.cf.tuple_pop(outlet, like=[x, x.sum()])

    function, x = compiled(f, f64[None], pyir.boolean), normal(3)
    assert_all_close(function(x, True), [2 * x, x, x.sum()])
    with pytest.raises(pyir.ExecutionError, match="has other types"):
        function(x, False)


def test_threads_share_the_kernels_of_a_loop():
    def f(h, w, n):
        return pd.fori_loop(0, n, lambda i, h: h @ w + 1, h)

    program, w = (
        pyir.trace(f, f32[None, 96], f32[96, 96], i64),
        np.roll(np.eye(96, dtype="f"), 1, 1),
    )
    for threads in (2, 5):
        function = pyir.compile(program, threads=threads)
        for rows in [200, 1, 77] * 5:
            h = np.arange(rows * 96, dtype="f").reshape(rows, 96)
            np.testing.assert_array_equal(function(h, w, 500)[0], np.roll(h, 500, 1) + 500)


@pytest.mark.parametrize(
    "name", ["flow_gru_cell", "flow_nested_while", "flow_growing_concat", "array_append_stack"]
)
def test_checkpoints_give_the_same_gradients(name):
    case = Case(name)
    case.check_backward(
        pyir.compile(pyir.vjp(case.program, list(case.wrt.values()), checkpoint=True))
    )


def test_checkpoints_over_many_segments():
    program = pyir.trace(lambda x, n: pd.fori_loop(0, n, lambda i, y: y * x, x), f64, i64)
    function = pyir.compile(pyir.vjp(program, checkpoint=True))
    for n in (0, 1, 2, 6, 7, 5000):
        assert function(1.001, n, 1.0) == pytest.approx((1.001 ** (n + 1), (n + 1) * 1.001**n))
    noisy = pyir.trace(lambda x: pd.fori_loop(0, 3, lambda i, y: y * pd.uniform([]), x), f32)
    with pytest.raises(pyir.UnsupportedError, match="cannot run a loop twice"):
        pyir.vjp(noisy, checkpoint=True)


def test_iree_runs_a_compiled_file_without_pyir(tmp_path):
    weights = np.arange(64, dtype="f")
    program = pyir.trace(
        lambda x, n: pd.fori_loop(0, n, lambda i, y: y + (x * weights).sum(), x), f32, i64
    )
    pyir.compile_to_file(program, tmp_path / "m.vmfb")
    command = [Path(sys.executable).with_name("iree-run-module"), f"--module={tmp_path / 'm.vmfb'}"]
    command += ["--function=main", "--input=f32=2", "--input=i64=3"]
    assert "f32=12098" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_workers_that_come_and_go_keep_to_their_own_workspaces():
    def attention(q):
        return pd.softmax(pd.matmul(q, q, False, True)) @ q

    random = np.random.default_rng(0)
    q = random.standard_normal((4, 300, 16)).astype(np.float32)
    scores = np.exp(q @ q.swapaxes(1, 2))
    expected = scores / scores.sum(2, keepdims=True) @ q
    function = compiled(attention, f32[None, None, 16], threads=6)
    for pause in random.random(1500) / 1000:
        assert np.abs(function(q)[0] - expected).max() < 1e-3
        time.sleep(pause)
