"""Random programs that Paddle saves give the outputs and the derivatives of its eager mode.

    PYIR_PROGRAMS=500 pytest tests/test_random_programs.py -n auto --junitxml=report.xml

runs more of them. The report has, as properties, what each one covered.
"""

import os

import numpy as np
import pytest
from support import assert_all_close
from support.oracle import paddle, placeholder, save, static_graph
from support.random_programs import LIMITS, ROWS, VARIABLES, WIDTH, Eager, Static, Writer

import pyir


def saved(program, path):
    with static_graph() as graph:
        x = placeholder("x", [VARIABLES, WIDTH], "float64")
        matrix = placeholder("matrix", [ROWS, WIDTH], "float64")
        return save(
            graph, program(Static(x, matrix, placeholder("limits", [LIMITS], "int64"))), path
        )


def gradients(outputs, seeds, inputs, is_last):
    # The last term makes every input reach the loss, with a second derivative of zero.
    loss = sum((y * paddle.to_tensor(seed)).sum() for y, seed in zip(outputs, seeds, strict=True))
    loss = loss + 0 * sum((x * x * x).sum() for x in inputs)
    return paddle.grad(loss, inputs, create_graph=not is_last)


@pytest.mark.parametrize("seed", range(int(os.environ.get("PYIR_PROGRAMS", 16))))
def test_against_eager_mode(seed, tmp_path, record_property):
    program, is_second_order = Writer(seed).program(), seed % 4 == 0
    forward = pyir.load(saved(program, tmp_path / "model.json"))
    backward = pyir.vjp(forward, checkpoint=seed % 8 in (1, 4))
    backward = pyir.vjp(backward, ["x", "matrix"]) if is_second_order else backward
    forms = [pyir.compile(backward, resident=resident) for resident in (True, False)]

    random, covered = np.random.default_rng(seed), {"second_order"} if is_second_order else set()
    for least_trips in (0, 1, 2):
        arrays = [random.standard_normal((count, WIDTH)) for count in (VARIABLES, ROWS)]
        limits = random.integers(least_trips, 4, LIMITS)
        inputs = [paddle.to_tensor(x, stop_gradient=False) for x in arrays]
        machine = Eager(*inputs, paddle.to_tensor(limits))
        *floats, counter = program(machine)
        seeds = [random.standard_normal(y.shape) for y in floats]
        found = gradients(floats, seeds, inputs, is_last=not is_second_order)
        expected = [*floats, counter, *found]
        if is_second_order:
            more = [random.standard_normal(y.shape) for y in floats + found]
            expected += gradients(floats + found, more, inputs, is_last=True)
            seeds += more
        assert all(paddle.isfinite(y).all() for y in expected)
        for function in forms:
            assert_all_close(function(*arrays, limits, *seeds), [y.numpy() for y in expected])
        covered |= {name for name, holds in vars(machine.coverage).items() if holds}
        covered |= {"nonzero_gradient"} if found[0].numpy().any() else set()
    record_property("covered", " ".join(sorted(covered)))
