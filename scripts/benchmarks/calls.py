"""Time a trivial call beside JAX's, and a million trips with and without checkpoints."""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
from measuring import in_new_process, median_seconds, peak_megabytes, print_row, reset_peak

import pyir
from pyir import f32, i64, pd

TRIPS = 1_000_000


def microseconds(call: Callable[[], Any]) -> str:
    return f"{median_seconds(lambda: [call() for _ in range(100)], 1) * 1e4:.1f}"


def trivial_calls() -> None:
    import jax

    x = np.ones(4, np.float32)
    compiled = pyir.compile(pyir.trace(lambda x: x + 1, x))
    ours, theirs = pyir.jit(lambda x: x + 1), jax.jit(lambda x: x + 1)
    print_row(["x + 1, NumPy in and out", "microseconds"], is_header=True)
    print_row(["pyir.compile", microseconds(lambda: compiled(x))])
    print_row(["pyir.jit", microseconds(lambda: ours(x))])
    print_row(["jax.jit", microseconds(lambda: np.asarray(theirs(x)))])


def long_loop(checkpoint: bool) -> tuple[float, float]:
    def run(h: Any, w: Any, n: Any) -> Any:
        return pd.fori_loop(0, n, lambda i, h: pd.tanh(h @ w + 0.1), h).sum()

    program = pyir.vjp(pyir.trace(run, f32[1, 32], f32[32, 32], i64), checkpoint=checkpoint)
    function, w = pyir.compile(program), np.eye(32, dtype=np.float32)
    before = reset_peak()
    return median_seconds(lambda: function(w[:1], w, TRIPS, 1.0), 1), peak_megabytes() - before


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    trivial_calls()
    print()
    print_row([f"{TRIPS:,} trips of a 1x32 cell", "ms", "MB"], is_header=True)
    for checkpoint in (False, True):
        seconds, size = in_new_process(long_loop, checkpoint)
        print_row([f"checkpoint={checkpoint}", f"{seconds * 1000:.0f}", f"{size:.1f}"])


if __name__ == "__main__":
    main()
