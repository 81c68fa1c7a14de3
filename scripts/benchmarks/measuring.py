"""What the benchmarks share: timing a call, measuring memory, and running in a fresh process."""

import multiprocessing
import re
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
TOLERANCE = 3e-4  # Of the largest expected magnitude.


def median_seconds(call: Callable[[], object], budget: float, least: int = 5) -> float:
    """The median time of warm calls, over about `budget` seconds."""
    call()
    times: list[float] = []
    end = time.perf_counter() + budget
    while len(times) < least or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peak_megabytes() -> float:
    """The peak resident size of this process. `getrusage` would count its parent's too."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) / 1024


def reset_peak() -> float:
    """Lower the peak to the present resident size, and return that."""
    Path("/proc/self/clear_refs").write_text("5")
    return peak_megabytes()


def agrees(results: Sequence[Any], expected: Sequence[Any]) -> bool:
    def is_close(a: Any, b: Any) -> bool:
        allowed = TOLERANCE * np.abs(b).max(initial=1e-2) if b.dtype.kind == "f" else 0
        return a.shape == b.shape and np.allclose(a, b, 0, allowed)

    return len(results) == len(expected) and all(map(is_close, results, expected))


def in_new_process(function: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def print_row(cells: Sequence[object], is_header: bool = False) -> None:
    """A row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if is_header:
        print("|---" * len(cells) + "|")
