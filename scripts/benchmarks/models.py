"""Time saved models on pyir and on its peers, each in a process of its own, and check the results.

    python scripts/benchmarks/models.py PP-OCRv4_mobile_det=1x3x640x640 ...

A model is a folder with one float32 input. The first engine gives the expected results.
"""

import argparse
import os
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from engines import ENGINES
from measuring import agrees, in_new_process, median_seconds, peak_megabytes, print_row


@dataclass
class Measurement:
    start: float
    call: float
    megabytes: float
    results: list[Any]


def measure(
    engine: str, model: Path, shape: list[int], scratch: Path, threads: int, seconds: float
) -> Measurement:
    inputs = [np.random.default_rng(0).standard_normal(shape, np.float32)]
    began = time.perf_counter()
    run = ENGINES[engine](model, threads, scratch)
    results = [np.array(result) for result in run(inputs)]
    start = time.perf_counter() - began
    call = median_seconds(lambda: run(inputs), seconds)
    return Measurement(start, call, peak_megabytes(), results)


def compare(entry: str, options: argparse.Namespace, scratch: Path) -> None:
    folder, _, extents = entry.rpartition("=")
    (weights,) = Path(folder).glob("*.pdiparams")
    job = (weights.with_suffix(".json"), list(map(int, extents.split("x"))), scratch)
    os.environ["PYIR_CACHE_DIR"] = str(scratch)
    expected = None
    for engine in options.engines:
        label = [f"{Path(folder).name} {extents}", engine]
        try:
            # The first start compiles or converts the model, and the later ones reuse that.
            cold, *warm = (
                in_new_process(measure, engine, *job, options.threads, seconds)
                for seconds in [0, *[options.seconds] * options.rounds]
            )
        except Exception as error:
            print_row([*label, f"fails: {' '.join(str(error).split())[:60]}", "", "", "", ""])
            continue
        best = min(warm, key=lambda measurement: measurement.call)
        expected = expected or best.results
        verdict = "" if agrees(best.results, expected) else " (wrong results)"
        memory = (f"{run.megabytes:.0f}" for run in (best, cold))
        starts = (f"{run.start:.2f}" for run in (best, cold))
        print_row([*label, f"{best.call * 1000:.2f}{verdict}", *memory, *starts])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+", metavar="FOLDER=SHAPE")
    parser.add_argument(
        "--engines", nargs="+", choices=ENGINES, default=["paddle", "paddle-onednn", "pyir"]
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seconds", type=float, default=2, help="of calls in each round")
    parser.add_argument("--rounds", type=int, default=2, help="processes; the fastest counts")
    options = parser.parse_args()
    memory = ["peak MB", "peak MB, first start"]
    starts = ["seconds to a result", "seconds, first start"]
    print_row(["model", "engine", "ms a call", *memory, *starts], is_header=True)
    for entry in options.models:
        with tempfile.TemporaryDirectory() as scratch:
            compare(entry, options, Path(scratch))


if __name__ == "__main__":
    main()
