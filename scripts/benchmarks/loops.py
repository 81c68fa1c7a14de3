"""Time the value and the gradient of loops on pyir, JAX and Paddle's eager mode, and check them.

pyir runs the program that Paddle saved, and takes the number of trips as an input. JAX's `scan` is
told that number when it compiles. All take and give NumPy arrays, each in a process of its own.
Memory is what the first call adds to the resident size, and for JAX the buffers that XLA plans.
The saved part is what grows with the trips, found from a longer run.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from measuring import (
    agrees,
    import_pyir,
    in_new_process,
    median_seconds,
    peak_megabytes,
    plot,
    print_row,
    reset_peak,
)
from workloads import NOT_TUNED_ON, TUNED_ON, Workload

WORKLOADS = TUNED_ON | NOT_TUNED_ON
MORE_TRIPS = 8  # Times the usual number.


def sample(workload: Workload) -> list[Any]:
    """The carry, the weights, and the inputs of all trips if there are any."""
    random = np.random.default_rng(0)
    inputs = [] if workload.input is None else [(workload.trips, *workload.input)]
    scales = [0.5] * len(workload.carry) + [max(x[:1] or [1]) ** -0.5 for x in workload.weights]
    pairs = zip([*workload.carry, *workload.weights, *inputs], [*scales, 0.5], strict=False)
    return [np.asarray(random.standard_normal(x) * scale, workload.dtype) for x, scale in pairs]


def parts(workload: Workload, arrays: Any) -> tuple[list[Any], list[Any], Any]:
    first, end = len(workload.carry), len(workload.carry) + len(workload.weights)
    return list(arrays[:first]), list(arrays[first:end]), arrays[end] if workload.input else None


def loss(carry: list[Any], kept: Any) -> Any:
    total = sum((x.sum() for x in carry[1:]), carry[0].sum())
    return total if kept is None else total + (kept * kept).sum()


def namespace(library: Any, activations: Any, logsumexp: Any, keep: str) -> SimpleNamespace:
    return SimpleNamespace(
        **{name: getattr(library, name) for name in ("tanh", "sin", "sqrt", "concat")},
        sigmoid=activations.sigmoid,
        softmax=activations.softmax,
        split=lambda x, count: library.split(x, count, axis=-1),
        sum=lambda x, axis: library.sum(x, axis, **{keep: True}),
        logsumexp=lambda x, axis: logsumexp(x, axis, **{keep: True}),
    )


def on_jax(workload: Workload, folder: Path) -> Callable[..., Any]:
    import jax

    jax.config.update("jax_enable_x64", workload.dtype == "float64")
    xp = namespace(jax.numpy, jax.nn, jax.nn.logsumexp, "keepdims")

    def run(arrays: Any) -> Any:
        carry, weights, inputs = parts(workload, arrays)
        return loss(
            *jax.lax.scan(
                lambda c, x: workload.step(xp, c, weights, x), carry, inputs, workload.trips
            )
        )

    function = jax.jit(jax.value_and_grad(run))
    needs = function.lower(sample(workload)).compile().memory_analysis()

    def call(arrays: Any) -> Any:
        return list(map(np.asarray, jax.tree.leaves(function(arrays))))

    call.megabytes = (needs.temp_size_in_bytes + needs.output_size_in_bytes) / 2**20
    return call


def _paddle() -> tuple[Any, SimpleNamespace]:
    import paddle

    return paddle, namespace(paddle, paddle.nn.functional, paddle.logsumexp, "keepdim")


def on_eager_paddle(workload: Workload, folder: Path) -> Callable[..., Any]:
    paddle, xp = _paddle()

    def run(arrays: Any) -> Any:
        tensors = [paddle.to_tensor(x, stop_gradient=False) for x in arrays]
        (carry, weights, inputs), kept = parts(workload, tensors), []
        for x in [None] * workload.trips if inputs is None else inputs.unbind():
            carry, value = workload.step(xp, carry, weights, x)
            kept += [] if value is None else [value]
        total = loss(carry, paddle.stack(kept) if kept else None)
        return [x.numpy() for x in (total, *paddle.grad(total, tensors))]

    save(workload, folder)
    return run


def save(workload: Workload, folder: Path) -> None:
    paddle, xp = _paddle()
    shapes = [*workload.carry, *workload.weights] + (
        [(-1, *workload.input)] if workload.input else []
    )
    paddle.enable_static()
    feeds = [paddle.static.data(f"x{i}", shape, workload.dtype) for i, shape in enumerate(shapes)]
    trips, (carry, weights, inputs) = (
        paddle.static.data("trips", [], "int64"),
        parts(workload, feeds),
    )
    arrays = [paddle.tensor.create_array(workload.dtype)]

    def trip(t: Any, *carry: Any) -> list[Any]:
        carry, value = workload.step(xp, carry, weights, None if inputs is None else inputs[t])
        arrays[:] = [] if value is None else [paddle.tensor.array_write(value, t, arrays[0])]
        return [t + 1, *carry]

    array = arrays[0]
    _, *carry = paddle.static.nn.while_loop(
        lambda t, *_: t < trips, trip, [paddle.zeros([], "int64"), *carry]
    )
    kept = paddle.tensor.manipulation.tensor_array_to_tensor(array, 0, True)[0] if arrays else None
    paddle._pir_ops.fetch(loss(carry, kept), "loss", 0)
    paddle.base.core.serialize_pir_program(
        paddle.static.default_main_program(), str(folder / "model.json")
    )
    paddle.disable_static()


def on_pyir(workload: Workload, folder: Path, checkout: Path | None = None) -> Callable[..., Any]:
    pyir = import_pyir(checkout)
    os.environ["PYIR_CACHE_DIR"] = str(folder)
    function = pyir.compile(pyir.vjp(pyir.load(folder / "model.json")))
    trips, one = np.array(workload.trips), np.ones((), workload.dtype)
    return lambda arrays: function(*arrays, trips, one)


def measure(
    engine: Any, name: str, folder: Path, seconds: float, times: int = 1
) -> SimpleNamespace:
    workload = replace(WORKLOADS[name], trips=WORKLOADS[name].trips * times)
    arrays, start = sample(workload), time.perf_counter()
    function = engine(workload, folder)
    compiled, before = time.perf_counter() - start, reset_peak()
    results = function(arrays)
    megabytes = getattr(function, "megabytes", peak_megabytes() - before)
    call = median_seconds(partial(function, arrays), seconds, least=1)
    return SimpleNamespace(call=call, compiled=compiled, megabytes=megabytes, results=results)


def compare(name: str, folder: Path, seconds: float) -> float:
    """Print a workload's row, and return how many times faster than JAX pyir is."""
    eager, found = in_new_process(measure, on_eager_paddle, name, folder, 0), []
    for engine in (on_pyir, on_jax):
        found.append(run := in_new_process(measure, engine, name, folder, seconds))
        longer = in_new_process(measure, engine, name, folder, 0, 1 + MORE_TRIPS)
        run.saved = (longer.megabytes - run.megabytes) / MORE_TRIPS
    times = (
        f"{x.call * 1000:.2f}" + ("" if agrees(x.results, eager.results) else " (wrong)")
        for x in (*found, eager)
    )
    ratio = found[1].call / found[0].call
    costs = (
        ", ".join(f"{getattr(x, cost):.{digits}f}" for x in found)
        for cost, digits in (("saved", 2), ("megabytes", 1), ("compiled", 1))
    )
    print_row([name, WORKLOADS[name].trips, *times, f"{ratio:.2f}", *costs])
    return ratio


def change_since(baseline: Path, name: str, folder: Path, seconds: float) -> float:
    """pyir's time over the baseline's, each from the fastest of some alternating processes."""
    engines = (on_pyir, partial(on_pyir, checkout=baseline))
    rounds = [
        [in_new_process(measure, engine, name, folder, seconds / 2).call for engine in engines]
        for _ in range(3)
    ]
    now, before = np.min(rounds, axis=0)
    return now / before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="run only the workloads whose names hold these")
    parser.add_argument("--seconds", type=float, default=1, help="of calls for each")
    parser.add_argument("--keep", type=Path, help="a folder for the saved programs")
    parser.add_argument("--plot", type=Path, help="an SVG file for the ratios")
    parser.add_argument("--baseline", type=Path, help="another checkout of pyir, to time as well")
    options, ratios, changes = parser.parse_args(), {}, {}
    costs = (f"{cost}: pyir, JAX" for cost in ("saved MB", "all MB", "compile s"))
    header = ["workload", "trips", "pyir ms", "JAX ms", "Paddle ms", "JAX / pyir", *costs]
    print_row(header, is_header=True)
    for name in (x for x in WORKLOADS if any(part in x for part in options.names or [""])):
        with tempfile.TemporaryDirectory() as scratch:
            (folder := (options.keep or Path(scratch)) / name).mkdir(parents=True, exist_ok=True)
            ratios[name] = compare(name, folder, options.seconds)
            if options.baseline:
                changes[name] = change_since(options.baseline, name, folder, options.seconds)
    print()
    if changes:
        print("pyir's time over the baseline's:", {k: f"{x:.2f}" for k, x in changes.items()})
        print(f"Its geometric mean is {statistics.geometric_mean(changes.values()):.3f}.")
    for title, group in (("tuned on", TUNED_ON), ("not tuned on", NOT_TUNED_ON)):
        if chosen := [ratios[name] for name in group if name in ratios]:
            print(f"Geometric mean, {title}: {statistics.geometric_mean(chosen):.2f}.")
    if options.plot:
        plot(ratios, "time of JAX / time of pyir", options.plot)


if __name__ == "__main__":
    main()
