"""Calls one executable from many threads, with many shapes, and watches the resident memory.

It fails if a result is wrong, or if memory grows by 5% after the first thousand calls.
"""

import argparse
import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import pyir
from pyir import f64, i64, pd

WARM_UP, SHAPES, MOST_GROWTH = 1000, 200, 0.05
W = np.random.default_rng(0).standard_normal((16, 16)) / 4


def recur(h: f64[None, None, 16], trips: i64):
    return pd.fori_loop(0, trips, lambda _, h: pd.tanh(h @ W), h).sum()


def expected(h, trips):
    """The value and its gradient."""
    states = [h]
    for _ in range(trips):
        states.append(np.tanh(states[-1] @ W))
    gradient = np.ones_like(h)
    for state in states[:0:-1]:
        gradient = (gradient * (1 - state**2)) @ W.T
    return states[-1].sum(), gradient


def shape_for(number: int) -> tuple[int, int]:
    """Two gradients in three are just over 32 KiB, from which on a result takes its block along."""
    rows, columns = divmod(number % SHAPES, 20)
    return (1, 257 + columns) if number % 3 else (rows + 3, columns + 1)


def resident_megabytes() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * resource.getpagesize() / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=8)
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--hosted", action="store_true")
    options = parser.parse_args()
    function = pyir.compile(pyir.vjp(pyir.trace(recur)), resident=not options.hosted)

    def call(number: int) -> None:
        h = np.random.default_rng(number).standard_normal((*shape_for(number), 16))
        trips = number % 7
        for found, wanted in zip(function(h, trips, 1.0), expected(h, trips), strict=True):
            np.testing.assert_allclose(found, wanted, atol=1e-10)

    def run(numbers: range) -> float:
        def share(first: int) -> None:
            for number in numbers[first :: options.threads]:
                call(number)

        list(pool.map(share, range(options.threads)))
        return resident_megabytes()

    with ThreadPoolExecutor(options.threads) as pool:
        warm, final = run(range(WARM_UP)), run(range(WARM_UP, options.calls))
    print(f"{options.calls} calls are right; resident: {warm:.1f} MB, then {final:.1f} MB")
    if final > warm * (1 + MOST_GROWTH):
        raise SystemExit(f"memory grew by {final / warm - 1:.1%}")


if __name__ == "__main__":
    main()
