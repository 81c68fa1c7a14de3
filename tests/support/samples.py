"""What each release stores under formats/, and the results that it must give ever after.

scripts/store_formats.py runs the makers, which use only the public API. A release's files stay as
they are, so a sample may be added here, but its meaning never changes.
"""

import lzma
import pickle
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest

import pyir
from pyir import f32, f64, i64, pd
from support import assert_all_close, normal
from support.recorded import Case

TARGET = "avx2"


class Sample(NamedTuple):
    """`check` takes what `make` gave or, for a program, its executable."""

    make: Callable
    check: Callable


def write_pickle(path, value):
    path.write_bytes(lzma.compress(pickle.dumps(value)))


def read_pickle(path):
    return pickle.loads(lzma.decompress(path.read_bytes()))


def _gradient(name, *passes, **options):
    def make():
        case = Case(name)
        program = pyir.vjp(case.program, list(case.wrt.values()), **options)
        return pyir.run_passes(program, *passes)

    return Sample(make, lambda function: Case(name).check_backward(function))


def _power(x):
    return pd.while_loop(lambda y: y < 100, lambda y: y * x, x)


def _traced():
    floor = pyir.custom_vjp(lambda x: pd.floor(x))
    floor.defvjp(lambda x: (floor(x), None), lambda _, dout: (dout,))
    return pyir.trace(lambda x: _power(x) + 2 * floor(x), f64)


def _check_traced(function):
    assert function(3.5) == (3.5**4 + 6,)


def _check_traced_gradient(function):
    assert function(3.5, 1.0) == (3.5**4 + 6, 4 * 3.5**3 + 2)


def _primitives():
    """Transforms, sorts and random numbers, which the recorded programs lack."""

    def f(x, index):
        spectrum = pd.fft_r2c(x, axes=[1], normalization="backward", forward=True, onesided=True)
        noise = pd.uniform([100], dtype="float64", min=1.0, max=2.0)
        is_spread = (noise.min() >= 1) & (noise.max() < 2) & (noise.max() - noise.min() > 0.5)
        median = pd.median(x, axis=[1], keepdim=False, mode="avg")[0]
        return pd.abs(spectrum), median, pd.gather(x, index), is_spread

    return pyir.run_passes(pyir.trace(f, f64[None, 12], i64[None]), "decompose")


def _check_primitives(function):
    x = normal(3, 12)
    expected = [abs(np.fft.rfft(x)), np.median(x, 1), x[[2, 0]], True]
    assert_all_close(function(x, [2, 0]), expected)
    with pytest.raises(pyir.ExecutionError, match="out of range"):
        function(x, [3])


PROGRAMS = {
    "loaded": Sample(
        lambda: Case("flow_gru_cell").program, lambda f: Case("flow_gru_cell").check_forward(f)
    ),
    "traced": Sample(_traced, _check_traced),
    "traced_gradient": Sample(lambda: pyir.vjp(_traced()), _check_traced_gradient),
    "array_gradient": _gradient("array_push_pop"),
    "checkpointed_gradient": _gradient("flow_gru_cell", checkpoint=True),
    "pooling_gradient": _gradient("dense_conv_net"),
    "sparse_gradient": _gradient("seed_sparse_embedding"),
    "decomposed": Sample(_primitives, _check_primitives),
    "decomposed_decoder_gradient": _gradient("array_greedy_decoder", "decompose"),
    "decomposed_depthwise_gradient": _gradient("dense_depthwise_squeeze_excite", "decompose"),
}

# It is large enough to be prepacked, and regular enough to be stored in little space.
_WEIGHT = (np.arange(128 * 256).reshape(128, 256) % 13 - 6).astype(np.float32)
_ROWS = (np.arange(5 * 128).reshape(5, 128) % 7).astype(np.float32)


def _accumulator(**options):
    """Each call adds `rows` to `total`, and multiplies some of the sum's rows by `weight`."""

    def f(rows, index):
        total = pd.builtin.parameter("total", like=[rows]) + rows
        weight = pd.builtin.parameter("weight", like=[pd.full([128, 256], 0, "float32")])
        product = pd.gather(total, index) @ weight
        pd.builtin.set_parameter(total, "total")
        return product

    program = pyir.trace(f, f32[5, 128], i64[None])
    program.parameters.update(total=np.zeros_like(_ROWS), weight=_WEIGHT)
    function = pyir.compile(program, target=TARGET, threads=2, **options)
    function(_ROWS, [0])
    return function


def _check_accumulator(function):
    index = np.arange(3000) % 5  # These are enough rows for both threads.
    np.testing.assert_array_equal(function(_ROWS, index)[0], 2 * _ROWS[index] @ _WEIGHT)
    with pytest.raises(pyir.ExecutionError, match="out of range"):
        function(_ROWS, [5])
    np.testing.assert_array_equal(function.state()["total"], 2 * _ROWS)
    function.set_parameters({"weight": _WEIGHT + 1})
    for copy in (pickle.loads(pickle.dumps(function)), function):
        np.testing.assert_array_equal(copy(_ROWS, [4])[0], 3 * _ROWS[4:] @ (_WEIGHT + 1))


def _compiled(sample, **options):
    return Sample(
        lambda: pyir.compile(sample.make(), target=TARGET, threads=1, **options), sample.check
    )


def _check_power(function):
    with pytest.raises(pyir.CallTimeoutError):
        function(1.0, timeout=0.05)
    assert function(3.0) == (243,)


def _training_step():
    def loss(x):
        return ((pd.builtin.parameter("w", like=[x]) - x) ** 2).sum()

    program = pyir.trace(loss, f64[3])
    program.parameters["w"] = np.zeros(3)
    step = pyir.training_step(program, pyir.Momentum(0.125, momentum=0.5))
    step = pyir.compile(step, target=TARGET, threads=1)
    step([1.0, 2.0, 4.0])
    return step


def _check_training_step(step):
    """The first step left w at x / 4, with a velocity of -2 x. The gradient is now -1.5 x."""
    x = np.array([1.0, 2.0, 4.0])
    assert step(x) == (((0.75 * x) ** 2).sum(),)
    state = step.state()
    assert_all_close([state["w.velocity"], state["w"]], [-2.5 * x, x / 4 + 2.5 * x / 8])
    assert state["optimizer.step"] == 2


_POWER = Sample(lambda: pyir.trace(_power, f64), _check_power)


def _check_predictor(predictor):
    (name,) = predictor.get_input_names()
    predictor.get_input_handle(name).copy_from_cpu(np.array(3.0))
    predictor.run()
    assert predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu() == 243


EXECUTABLES = {
    "resident_state": Sample(_accumulator, _check_accumulator),
    "hosted_state": Sample(partial(_accumulator, resident=False), _check_accumulator),
    "resident_gradient": _compiled(PROGRAMS["array_gradient"]),
    "hosted_gradient": _compiled(PROGRAMS["array_gradient"], resident=False),
    "resident_loop": _compiled(_POWER),
    "hosted_loop": _compiled(_POWER, resident=False),
    "training_step": Sample(_training_step, _check_training_step),
    "predictor": Sample(
        lambda: pyir.inference.Predictor(_compiled(_POWER).make()), _check_predictor
    ),
}


def _settings():
    config = pyir.inference.Config("model.json", "model.pdiparams")
    config.set_cpu_math_library_num_threads(3)
    return {
        "config": config,
        "specs": [f32, f32[None, 3]],
        "signature": _POWER.make().signature,
        "optimizer": pyir.AdamW(0.5, decays=str.islower),
        "error": pyir.CallTimeoutError("too late"),
    }


def _check_settings(found):
    config, error = found["config"], found["error"]
    assert (config.prog_file(), config.cpu_math_library_num_threads()) == ("model.json", 3)
    assert found["specs"] == [f32, f32[None, 3]]
    assert found["signature"].inputs == (pyir.TensorSpec("x", np.dtype("float64"), ()),)
    assert found["optimizer"] == pyir.AdamW(0.5, decays=str.islower)
    assert (type(error), str(error)) == (pyir.CallTimeoutError, "too late")


SETTINGS = Sample(_settings, _check_settings)
