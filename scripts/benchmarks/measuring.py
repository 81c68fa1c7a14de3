"""What the benchmarks share: timing a call, measuring memory, and running in a fresh process."""

import ctypes
import importlib
import multiprocessing
import re
import statistics
import sys
import time
from collections.abc import Callable, Mapping, Sequence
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
    ctypes.CDLL(None).malloc_trim(0)  # Or a call could hide in what a compile has freed.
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


def import_pyir(checkout: Path | None = None) -> Any:
    """The installed pyir, or that of another checkout. A process can have only one."""
    if checkout:
        sys.path.insert(0, str(checkout))
    return importlib.import_module("pyir")


def print_row(cells: Sequence[object], is_header: bool = False) -> None:
    """A row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if is_header:
        print("|---" * len(cells) + "|")


def plot(ratios: Mapping[str, float], label: str, path: Path) -> None:
    """Draw a bar for each ratio, from 1 on a logarithmic scale."""
    from matplotlib import figure, rc_context

    picture = figure.Figure((7, 0.8 + 0.25 * len(ratios)), layout="constrained")
    axes = picture.subplots()
    bars = axes.barh(list(ratios), [x - 1 for x in ratios.values()], left=1, color="#3b6ea5")
    axes.bar_label(bars, [f"{x:.2f}" for x in ratios.values()], padding=3)
    axes.set(xscale="log", xlabel=label, xlim=(0.8, 1.4 * max(ratios.values())))
    ticks = [x for x in (1, 2, 4, 8, 16) if x < axes.get_xlim()[1]]
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none"}):
        picture.savefig(path, metadata={"Date": None, "Creator": None})
