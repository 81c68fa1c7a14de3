"""Show that ten times the trips cost ten times the time and the memory, forward and backward."""

import argparse
from typing import Any

import numpy as np
from measuring import in_new_process, median_seconds, peak_megabytes, print_row, reset_peak

import pyir
from pyir import f32, pd

TRIPS = (1_000, 10_000, 100_000)


def stack(x: Any) -> Any:
    """The backward pass saves each trip's value on a stack."""
    return pd.fori_loop(0, x.shape[1], lambda t, h: pd.tanh(h * x[:, 0] + 1), x[:, 0])


def array(x: Any) -> Any:
    def append(t: Any, items: Any) -> Any:
        return pd.array_write(items, pd.tanh(pd.array_read(items, t) + 1))

    items = pd.fori_loop(0, x.shape[1], append, pd.array_write(pd.create_array(), x[:, 0]))
    return pd.array_to_tensor(items)[0]


def slices(x: Any) -> Any:
    return pd.fori_loop(0, x.shape[1], lambda t, h: pd.tanh(h + x[:, t]), x[:, 0])


def set_value(x: Any) -> Any:
    return pd.fori_loop(1, x.shape[1], lambda t, y: y.at[:, t].set(pd.tanh(y[:, t - 1] + 1)), x)


LOOPS = {loop.__name__: loop for loop in (stack, array, slices, set_value)}


def measure(name: str, is_backward: bool, trips: int, width: int) -> tuple[float, float]:
    """Seconds for a call, and the megabytes by which calls raise the peak."""
    program = pyir.trace(lambda x: LOOPS[name](x).sum(), f32[width, None])
    function = pyir.compile(pyir.vjp(program) if is_backward else program)
    seeds = [1.0] if is_backward else []
    function(np.ones((width, 2), np.float32), *seeds)
    x, before = np.ones((width, trips), np.float32), reset_peak()
    return median_seconds(lambda: function(x, *seeds), 1, least=3), peak_megabytes() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=64, help="the floats in one item")
    parser.add_argument("--trips", type=int, nargs="+", default=TRIPS)
    options = parser.parse_args()
    header = [
        "loop",
        "pass",
        *(f"{n:,} trips" for n in options.trips),
        "worst step in time",
        "in memory",
    ]
    print_row(header, is_header=True)
    for name in LOOPS:
        for is_backward in (False, True):
            runs = [
                in_new_process(measure, name, is_backward, n, options.width) for n in options.trips
            ]
            cells = [f"{seconds * 1000:.2f} ms, {size:.1f} MB" for seconds, size in runs]
            times, sizes = np.array(runs).T
            # Below a megabyte, the resident size says more about the allocator than the loop.
            steps = (max(x[1:] / x[:-1]) for x in (times, sizes.clip(1)))
            label = "backward" if is_backward else "forward"
            print_row([name, label, *cells, *(f"{step:.1f}" for step in steps)])


if __name__ == "__main__":
    main()
