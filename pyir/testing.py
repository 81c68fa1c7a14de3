"""For lit scripts and numeric tests of one's own ops, rules and passes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

import pyir
from pyir.runtime.signature import Array

Function = Callable[..., Any]


def print_ir(*passes: Any) -> Callable[[Function], Function]:
    """Trace a function by its annotations, and print its name and its IR after `passes`."""

    def show(fn: Function) -> Function:
        print(f"// {fn.__name__}\n{pyir.run_passes(pyir.trace(fn), *passes)}")
        return fn

    return show


def print_backward(
    *passes: Any, wrt: Sequence[str] | None = None
) -> Callable[[Function], Function]:
    """Like `print_ir`, for the function's `vjp`."""

    def show(fn: Function) -> Function:
        print(f"// {fn.__name__}\n{pyir.run_passes(pyir.vjp(pyir.trace(fn), wrt), *passes)}")
        return fn

    return show


@contextmanager
def print_error() -> Iterator[None]:
    """Print the `pyir.Error` that the block must raise."""
    try:
        yield
    except pyir.Error as error:
        print(f"{type(error).__name__}: {error}")
    else:
        raise AssertionError("no error was raised")


def check_gradients(
    subject: "pyir.Program | Function", *arguments: Any, order: int = 1, tolerance: float = 1e-6
) -> None:
    """Compare derivatives up to `order` with central differences, along random directions.

    The float arguments must be float64 or complex128, and not at a kink.
    """
    arrays = [np.asarray(argument) for argument in arguments]
    if any(_is_float(x) and x.dtype not in (np.float64, np.complex128) for x in arrays):
        raise pyir.ArgumentError("finite differences need float64 arguments, or complex128")
    program = subject if isinstance(subject, pyir.Program) else pyir.trace(subject, *arrays)
    forward, random = pyir.compile(program, seed=0), np.random.default_rng(0)
    for n in range(1, order + 1):
        program = pyir.vjp(program)
        backward = pyir.compile(program, seed=0)
        seeds = [_direction(random, y) for y in forward(*arrays) if _is_float(y)]
        backward.seed(0)
        gradients = backward(*arrays, *seeds)[len(forward.outputs) :]
        floats = [i for i, x in enumerate(arrays) if _is_float(x)]
        for i, gradient in zip(floats, gradients, strict=True):
            direction = _direction(random, gradient)
            found = np.vdot(gradient, direction).real
            wanted = _slope(forward, arrays, seeds, i, direction)
            if not np.isclose(found, wanted, tolerance, tolerance):
                name = forward.inputs[i].name
                raise AssertionError(f"order {n}, {name}: the slope is {wanted}, not {found}")
        forward, arrays = backward, arrays + seeds


def _is_float(x: Array) -> bool:
    return x.dtype.kind not in "biu"


def _direction(random: np.random.Generator, like: Array) -> Array:
    real = random.standard_normal(like.shape)
    is_complex = like.dtype.kind == "c"
    return np.asarray(real + 1j * random.standard_normal(like.shape)) if is_complex else real


def _slope(
    function: "pyir.Executable", arrays: list[Array], seeds: list[Array], i: int, direction: Array
) -> float:
    def weighted(step: float) -> float:
        function.seed(0)
        moved = np.asarray(arrays[i] + step * direction)
        results = filter(_is_float, function(*arrays[:i], moved, *arrays[i + 1 :]))
        return sum(float(np.vdot(y, seed).real) for y, seed in zip(results, seeds, strict=True))

    step = 1e-6
    return (weighted(step) - weighted(-step)) / (2 * step)
