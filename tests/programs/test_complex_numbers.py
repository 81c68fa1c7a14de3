"""Complex tensors at the edges of programs, in control flow, and in files."""

import pickle

import numpy as np
import pytest
from support import DEVICE, assert_all_close, assert_close, compiled, normal
from support.exchange import run_exported
from support.foreign import load_with_paddle
from support.oracle import paddle
from support.trials import run_together
from tables.complex_numbers import LOOPING_ROWS

import pyir
from pyir import cli, inference, pd
from pyir.runtime import complex_arrays, devices, transfers
from pyir.testing import check_gradients

C64, C128 = np.complex64, np.complex128
WEIGHT = normal(6, 6, dtype=C128) / 4


def recurrence(z, n):
    """It has a parameter, a carry that starts as a number, a branch and an array."""

    def step(i, state):
        z, total, items = state
        z = pd.cond(i % 2 == 0, lambda: pd.tanh(z @ WEIGHT), lambda: 1j * z.conj())
        return z, total + z.sum(), pd.array_write_(items, z, i)

    z, total, items = pd.fori_loop(0, n, step, (z, 0.0, pd.create_array("complex128")))
    return z, total, pd.array_to_tensor(items, use_stack=True)[0]


def by_numpy(z, n, weight=WEIGHT):
    items = []
    for i in range(n):
        items.append(z := 1j * z.conj() if i % 2 else np.tanh(z @ weight))
    return z, np.sum(items), np.stack(items)


@pytest.fixture(scope="module")
def program():
    return pyir.trace(recurrence, pyir.c128[None, 6], pyir.i64)


@pytest.mark.parametrize("resident", [True, False])
def test_a_compiled_file_takes_and_gives_complex_arrays(program, resident, tmp_path):
    pyir.compile_to_file(program, tmp_path / "m.vmfb", DEVICE, resident=resident)
    function = pyir.load_compiled(tmp_path / "m.vmfb")
    assert function.signature == program.signature
    for z in (normal(2, 6, dtype=C128), normal(6, 5, dtype=C128).T[::2], np.ones((0, 6), C128)):
        assert_all_close(function(z, 3), by_numpy(z, 3))
    z = normal(1, 6, dtype=C128)
    function.set_parameters(dict.fromkeys(program.parameters, WEIGHT.T))
    assert_all_close(pickle.loads(pickle.dumps(function))(z.tolist(), 2), by_numpy(z, 2, WEIGHT.T))
    with pytest.raises(pyir.ArgumentError, match=r"must be complex128\[\?, 6\], not float64"):
        function(z.real, 1)


def test_arrays_are_passed_without_a_copy():
    z = normal(3, 4, dtype=C64)
    assert np.shares_memory(complex_arrays.as_pairs(z), z)
    held = transfers.to_device(device := devices.cpu(), z)
    pairs = complex_arrays.as_pairs(transfers.DeviceArray(device, held.view, z.dtype))
    assert_close(pairs, np.stack([z.real, z.imag], -1))


def test_gradients_pass_through_loops_to_the_second_order():
    def function(z, x):
        def step(i, z):
            return pd.cond(i == 1, lambda: z * abs(z) + x, lambda: pd.sqrt(z.conj() + 2j) * z)

        return pd.fori_loop(0, 3, step, z)

    check_gradients(function, normal(3, dtype=C128), normal(3), order=2)


def test_the_square_of_a_magnitude_is_curved_at_zero():
    def curvature(z):
        return pyir.grad(lambda z: pd.real(pyir.grad(lambda z: abs(z) ** 2)(z) * (3 - 1j)))(z)

    assert_close(compiled(curvature, pyir.c128, device=DEVICE)(0j)[0], 6 + 2j)


def test_python_numbers_take_the_precision_of_what_they_meet():
    def function(x, k, c):
        filled = pd.full_like(1j * x, 2j) + pd.full([2], 1 + 1j, "complex64")
        return 1j * x, k + 2j, x * -c, filled, x * np.complex128(1j), (x + 0j).at[0].set(c)

    x, k, c = np.float32([1, 2]), np.int32([3]), 2 - 1j
    expected = 1j * x, k + 2j, x * -c, C64([1 + 3j] * 2), x * np.complex128(1j), C64([c, 2])
    assert_all_close(pyir.jit(function, device=DEVICE)(x, k, c), expected)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda z: z.max(), "max of complex numbers is not supported"),
        (pd.erf, "erf of complex numbers is not supported"),
        (pd.gelu, "gelu.*does not take complex numbers"),
        (pd.var, "needs a tensor of floats"),
        (lambda z: pd.scale(z.real(), 1j), "does not fit float32"),
        (lambda z: pd.full([2], 1j, "float32"), "does not fit float32"),
        (lambda z: z.real().at[0].set(1j), "does not fit float32"),
        (pyir.grad(pd.sum), "returns one float"),
    ],
)
def test_what_has_no_meaning_is_refused(function, message):
    with pytest.raises(pyir.Error, match=message):
        compiled(function, pyir.c64[2])


def test_ops_that_loop(tmp_path):
    trials = [row.trial(False, tmp_path) for row in LOOPING_ROWS]
    found = run_together(trials, lambda program, calls: [pyir.compile(program, DEVICE)(*calls[0])])
    for trial, results in zip(trials, found, strict=True):
        trial.check(results)


def test_the_export_has_complex_types(program, tmp_path):
    z = normal(2, 6, dtype=C128)
    (results,) = run_exported(tmp_path, program, [[z, np.array(3)]])
    assert_all_close(results, by_numpy(z, 3))


def test_a_saved_program_runs_everywhere(tmp_path, capsys):
    """Paddle has no complex kernel for `solve`, nor for the gradient of a gather."""

    def function(z):
        gradient = pyir.grad(lambda z: pd.imag(z[np.array([0, 0])].sum()))(z)
        return pd.solve(WEIGHT, z * np.array([1j, 2] * 3)) + gradient + z.detach() * 1j

    z = normal(6, dtype=C128)
    wanted = np.linalg.solve(WEIGHT, z * ([1j, 2] * 3)) + 2j * np.eye(6)[0] + z * 1j
    pyir.trace(function, z).save(path := tmp_path / "model.json")
    assert_close(load_with_paddle(path)(z)[0], wanted)

    predictor = inference.create_predictor(inference.Config(path, path.with_suffix(".pdiparams")))
    assert predictor.get_input_handle("z").type() == inference.DataType.COMPLEX128
    assert_close(predictor.run([z])[0], wanted)

    written = f"z={z.tolist()}"
    assert not cli.main(["run", str(path), "--input", written, "-o", str(tmp_path / "out.npz")])
    assert "complex128[6]" in capsys.readouterr().out
    assert_close(np.load(tmp_path / "out.npz")["out0"], wanted)


def test_a_complex_parameter_of_paddles_is_trained_as_two_real_ones(tmp_path):
    class Layer(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            self.w = paddle.base.framework.EagerParamBase.from_tensor(paddle.to_tensor(start))

        def forward(self, z):
            return ((self.w - z).abs() ** 2).sum()

    start, z = normal(3, dtype=C64), normal(3, dtype=C64, seed=1)
    spec = [paddle.static.InputSpec([3], "complex64")]
    paddle.jit.save(paddle.jit.to_static(Layer(), spec, full_graph=True), str(tmp_path / "m"))
    optimizer = pyir.AdamW(0.1, weight_decay=0, clip_norm=1)
    program = pyir.load(tmp_path / "m.json")
    step = pyir.compile(pyir.training_step(program, optimizer), DEVICE)
    assert_close(step(z)[0], np.sum(abs(start - z) ** 2))
    # Adam's first step is the rate times the sign of the gradient.
    direction = np.sign((start - z).view(np.float32)).view(C64)
    (name,) = program.parameters
    assert_close(step.state()[name], start - 0.1 * direction)


def test_printing_shows_complex_numbers(capfd):
    compiled(lambda z: pd.print(z, message="z"), pyir.c64[2])([1j, 2])
    assert "z complex64[2] [0.+1.j, 2.+0.j]" in capfd.readouterr().err
