"""`pyir bench`."""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from pyir.cli import options as shared
from pyir.cli.profile import show_profile
from pyir.errors import ArgumentError
from pyir.runtime.signature import Array, TensorSpec

T = TypeVar("T")

_DEFAULT_EXTENT = 224


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_execution(parser)
    parser.add_argument(
        "--shape",
        action="append",
        default=[],
        type=shared.shape,
        metavar="NAME=1x3x48x320",
        help="the shape of an argument that --input does not give, which is filled with random"
        f" floats or with ones (default: a batch of 1, and {_DEFAULT_EXTENT} on other open axes)",
    )
    parser.add_argument("--profile", action="store_true", help="also show the time of each kernel")
    parser.add_argument("--seconds", type=float, default=2, help="time to spend on calls")


def main(options: argparse.Namespace) -> None:
    inputs, shapes = shared.inputs(options), dict(options.shape)
    if shared.is_compiled(options):
        function = _step("load", lambda: shared.loaded(options))
    else:
        program = _step("load", lambda: shared.program(options, seeded=inputs))
        function = _step("compile", lambda: shared.compiled(program, options))
    if unknown := shapes.keys() - {spec.name for spec in function.inputs}:
        raise ArgumentError(f"--shape names {min(unknown)!r}, which is not an input")
    made_up = {
        x.name: _sample(x, shapes.get(x.name)) for x in function.inputs if x.name not in inputs
    }
    arrays = function.signature.bind((), shared.typed(inputs, function.signature) | made_up)

    _step("first call", lambda: function(*arrays, **shared.limit(options)))
    if options.profile:
        function.profile()
    times: list[float] = []
    end = time.perf_counter() + options.seconds
    while not times or time.perf_counter() < end:
        times.append(_timed(lambda: function(*arrays))[1])
    print(f"{'warm call':10} {_milliseconds(statistics.median(times))}", end=" ")
    print(f"(median of {len(times)}; fastest {_milliseconds(min(times)).strip()})")
    given = (
        f"{x.name}{list(array.shape)}" for x, array in zip(function.inputs, arrays, strict=True)
    )
    print(f"on {', '.join(given) or 'no arguments'}, with {function.threads} threads")
    if options.profile:
        show_profile(function, len(times))


def _sample(spec: TensorSpec, shape: tuple[int | None, ...] | None) -> Array:
    given = enumerate(spec.shape if shape is None else shape)
    extents = [(_DEFAULT_EXTENT if axis else 1) if n is None else n for axis, n in given]
    if spec.dtype.kind in "biu":
        return np.ones(extents, spec.dtype)
    return np.random.default_rng(0).random(extents).astype(spec.dtype)


def _timed(action: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return action(), time.perf_counter() - start


def _step(title: str, action: Callable[[], Any]) -> Any:
    result, seconds = _timed(action)
    print(f"{title:10} {_milliseconds(seconds)}", flush=True)
    return result


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:10.3f} ms"
