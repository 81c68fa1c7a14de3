"""Whole networks: saved by `paddle.jit.save` with random weights, and compared with eager mode."""

import numpy as np

import pyir
from support import DEVICE, assert_close, normal
from support.oracle import paddle


def randomise(network, *sample):
    """Make the weights such that every layer matters to the outputs.

    Fresh norms are the identity, and fresh biases zero, so a fault in either would not show. The
    running statistics become those of `sample`, which keeps a deep network's signal from dying.
    """
    for i, parameter in enumerate(network.parameters()):
        if parameter.trainable and parameter.ndim == 1:
            noise = normal(*parameter.shape, dtype=np.float32, seed=i)
            parameter.set_value(parameter + paddle.to_tensor(noise / 8).astype(parameter.dtype))
    norms = [layer for layer in network.sublayers() if hasattr(layer, "_variance")]
    for norm in norms:
        norm._momentum = 0.0
    network.train()
    with paddle.no_grad():
        network(*map(paddle.to_tensor, sample))
    for norm in norms:
        norm._variance.set_value(norm._variance + 0.1)  # Dividing by less magnifies rounding.
    network.eval()


def expected(network, arrays, parameters):
    """The cotangents to use, and then the outputs and the gradients of `parameters`."""
    outputs = paddle.utils.flatten(network(*map(paddle.to_tensor, arrays)))
    results = [y.numpy() for y in outputs]
    if not parameters:
        return [], results
    seeds = [normal(*y.shape, dtype=y.dtype, seed=i) for i, y in enumerate(results)]
    gradients = paddle.grad(outputs, parameters, list(map(paddle.to_tensor, seeds)))
    return seeds, results + [gradient.numpy() for gradient in gradients]


def check_network(network, shapes, runs, folder, with_gradients=False):
    """Compile once for `shapes`, in which `None` is dynamic, and compare on each run's inputs."""
    randomise(network, *runs[0])
    parameters = [p for p in network.parameters() if p.trainable] if with_gradients else []
    references = [expected(network, arrays, parameters) for arrays in runs]
    specs = [paddle.static.InputSpec(s, x.dtype) for s, x in zip(shapes, runs[0], strict=True)]
    paddle.jit.save(network, str(folder / "model"), specs)

    program = pyir.load(folder)
    if with_gradients:
        program = pyir.vjp(program, [parameter.name for parameter in parameters])
    function = pyir.compile(program, DEVICE)
    for arrays, (seeds, results) in zip(runs, references, strict=True):
        found = function(*arrays, *seeds)
        for name, actual, wanted in zip(program.outputs, found, results, strict=True):
            assert_close(actual, wanted, name, normwise=True)
