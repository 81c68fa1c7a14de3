"""Time a product that follows a ReLU beside the same dense product, for several shares of zeros."""

import argparse
from typing import Any

import numpy as np
from measuring import print_row

import pyir
from pyir import f32, pd

CALLS = 50


def product_seconds(function: pyir.Executable, x: Any) -> float:
    """The least time of the longest kernel, so that the ReLU does not count."""

    def once() -> float:
        function(x)
        return max(function.profile(), key=lambda kernel: kernel.operations).seconds

    return min(once() for _ in range(CALLS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", type=int, nargs=3, default=[784, 512, 256], metavar="N")
    parser.add_argument("--target")
    options, random = parser.parse_args(), np.random.default_rng(0)
    rows, depth, columns = options.shape
    w = random.standard_normal((depth, columns), np.float32)
    dense, sparse = (
        pyir.compile(pyir.trace(fn, f32[rows, depth]), target=options.target, profile=True)
        for fn in (lambda x: (x + 1) @ w, lambda x: pd.relu(x) @ w)
    )
    print_row(["zeros", "dense / sparse"], is_header=True)
    for zeros in (0, 0.25, 0.5, 0.75):
        x = random.random((rows, depth), np.float32) - zeros
        print_row([f"{zeros:.0%}", f"{product_seconds(dense, x) / product_seconds(sparse, x):.2f}"])


if __name__ == "__main__":
    main()
