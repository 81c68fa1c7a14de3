"""The table of `pyir bench --profile`."""

import numpy as np

import pyir
from pyir.runtime.runner import KernelTime


def show_profile(function: "pyir.Executable", calls: int) -> None:
    entries, peak = function.profile(), _peak(function.threads)
    total = sum(entry.seconds for entry in entries)
    print(f"\nThe peak is {peak:.0f} GFLOP/s: the speed here of a product that fits the caches.")
    print(f"{'us':>9} {'share':>6} {'GFLOP/s':>8} {'of peak':>7}  {'kernel':16} {'result':24} op")
    for entry in entries:
        rate, result = _rate(entry), entry.result.removeprefix("tensor<").removesuffix(">")
        print(f"{entry.seconds / calls * 1e6:9.1f} {entry.seconds / total:6.1%}", end=" ")
        print(f"{rate:8.1f} {rate / peak:7.0%}  {entry.kernel:16} {result:24} {entry.op}")


def _rate(entry: KernelTime) -> float:
    return entry.operations / max(entry.seconds, 1e-12) / 1e9


def _peak(threads: int) -> float:
    weights = np.ones((256, 256), np.float32)
    x = np.ones((480 * threads, 256), np.float32)
    product = pyir.compile(pyir.trace(lambda x: x @ weights, x), threads=threads, profile=True)
    rates: list[float] = []
    for _ in range(200):
        product(x)
        rates += map(_rate, product.profile()[:1])
    return max(rates)
