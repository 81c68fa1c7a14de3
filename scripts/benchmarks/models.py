"""Time saved models on pyir and on its peers, each in a process of its own, and check the results.

    python scripts/benchmarks/models.py PP-OCRv4_mobile_det=1x3x640x640 vision:vgg11=1x3x224x224

A model is a folder, or an architecture of `paddle.vision.models`. A shape makes up a float32 input.
A range in it, as in 1x3x48x160-640, makes a stream of sizes. Files give other inputs: a.npy,b.npy.
The first engine that runs gives the expected results.

Each engine takes the fastest of its routes that gives those. So put Paddle 2's original `.pdmodel`,
and any `.onnx` made from it, beside the `.json` and under the same name.
"""

import argparse
import contextlib
import json
import os
import statistics
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from engines import ENGINES, Route, open_pyir
from measuring import agrees, in_new_process, median_seconds, peak_megabytes, plot, print_row

STREAM, SIZE_STEP = 12, 32
TRIAL_SECONDS = 0.3  # Of calls, by which a route is chosen.


@dataclass
class Measurement:
    start: float
    call: float
    megabytes: float
    results: list[Any]


def calls_for(inputs: str) -> list[list[Any]]:
    if inputs.endswith(".npy"):
        return [[np.load(name) for name in inputs.split(",")]]
    ranges = [list(map(int, extent.split("-"))) for extent in inputs.split("x")]
    random, count = np.random.default_rng(0), STREAM if "-" in inputs else 1
    choices = [
        np.resize(random.permutation(range(x[0], x[-1] + 1, SIZE_STEP)), count) for x in ranges
    ]
    return [[picture(shape)] for shape in zip(*choices, strict=True)]


def picture(shape: tuple[int, ...]) -> Any:
    """Waves. A model that resamples its input would magnify any rounding on noise."""
    axes = np.ix_(*(np.arange(n, dtype=np.float32) for n in shape))
    return np.sin(sum(axis / (3 + 5 * i) for i, axis in enumerate(axes)))


def measure(
    route: Route, model: Path, inputs: str, scratch: Path, threads: int, seconds: float
) -> Measurement:
    calls, began = calls_for(inputs), time.perf_counter()
    run = route(model, threads, [x.shape for x in calls[0]], scratch)
    results = [np.array(result) for result in run(calls[0])]
    start = time.perf_counter() - began

    def run_all() -> None:
        for arrays in calls:
            run(arrays)

    call = median_seconds(run_all, seconds, least=2) / len(calls)
    return Measurement(start, call, peak_megabytes(), results)


def save_vision_model(name: str, inputs: str, scratch: Path) -> None:
    import paddle

    paddle.seed(0)
    network, (x,) = getattr(paddle.vision.models, name)(), calls_for(inputs)[0]
    has_statistics = any("_mean" in key for key in network.state_dict())
    for _ in range(30 * has_statistics):  # Batch norm needs statistics, or the activations vanish.
        network(paddle.randn([2, 3, *[min(n, 96) for n in x.shape[2:]]]))
    network.eval()
    paddle.jit.save(
        network, str(scratch / "model"), [paddle.static.InputSpec([None, *x.shape[1:]])]
    )


def compare(entry: str, options: argparse.Namespace, scratch: Path) -> dict[str, Any]:
    name, _, inputs = entry.rpartition("=")
    if is_made := name.startswith("vision:"):
        in_new_process(save_vision_model, name.removeprefix("vision:"), inputs, scratch)
    (weights,) = (scratch if is_made else Path(name)).glob("*.pdiparams")
    model = weights.with_suffix(".json")
    job = (model, inputs, scratch, options.threads)
    os.environ["PYIR_CACHE_DIR"] = str(scratch)
    # The first start compiles or converts the model, and the later ones reuse that.
    trials: dict[str, dict[Route, Measurement]] = {engine: {} for engine in options.engines}
    for engine, routes in options.engines.items():
        for route in (
            x for x in routes if x.is_open_to(model, "-" not in inputs or ".npy" in inputs)
        ):
            with contextlib.suppress(Exception):
                trials[engine][route] = in_new_process(measure, route, *job, TRIAL_SECONDS)
    expected = next(run for runs in trials.values() for run in runs.values()).results
    chosen = {
        engine: min(runs, key=lambda x: (not agrees(runs[x].results, expected), runs[x].call))
        for engine, runs in trials.items()
        if runs
    }
    warm: dict[str, list[Measurement]] = {engine: [] for engine in chosen}
    for _ in range(options.rounds):
        for engine, route in chosen.items():
            warm[engine].append(in_new_process(measure, route, *job, options.seconds))
    found = {}
    for engine, runs in warm.items():
        best = min(runs, key=lambda run: run.call)
        found[engine] = {
            "route": str(chosen[engine]),
            "ms": best.call * 1000,
            "megabytes": best.megabytes,
            "warm": min(run.start for run in runs),
            "cold": trials[engine][chosen[engine]].start,
            "agrees": agrees(best.results, expected),
        }
    return {"model": Path(name).name, "input": "" if ".npy" in inputs else inputs, "engines": found}


def cell(found: dict[str, Any] | None) -> str:
    if found is None or not found["agrees"]:
        return "fails" if found is None else "wrong"
    ms = round(found["ms"], 2 if found["ms"] < 10 else 1)
    return f"{ms} ms, {found['megabytes']:.0f} MB, {found['warm']:.1f} s ({found['route']})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+", metavar="MODEL=INPUTS")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES)[:-1])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seconds", type=float, default=1, help="of calls in each round")
    parser.add_argument("--rounds", type=int, default=2, help="processes; the fastest counts")
    parser.add_argument("--json", type=Path, help="a file to which each row is appended")
    parser.add_argument("--plot", type=Path, help="an SVG file for the ratios")
    parser.add_argument("--baseline", type=Path, help="another checkout of pyir, to time as well")
    options, ratios, changes = parser.parse_args(), {}, []
    options.engines = {name: ENGINES[name] for name in options.engines}
    if options.baseline:
        earlier = partial(open_pyir, checkout=options.baseline)
        options.engines["pyir-baseline"] = [Route(earlier, ".json")]
    print(
        "Each cell has the time of a call, the peak memory, and the time from start to a result.\n"
    )
    print_row(["model", "input", *options.engines, "pyir cold", "best peer / pyir"], is_header=True)
    for entry in options.models:
        with tempfile.TemporaryDirectory() as scratch:
            row = compare(entry, options, Path(scratch))
        right = {name: x["ms"] for name, x in row["engines"].items() if x["agrees"]}
        peers, ends = [ms for name, ms in right.items() if not name.startswith("pyir")], ["", ""]
        if peers and "pyir" in right:
            row["ratio"] = ratios[f"{row['model']} {row['input']}"] = min(peers) / right["pyir"]
            ends = [f"{row['engines']['pyir']['cold']:.0f} s", f"{row['ratio']:.2f}"]
        if {"pyir", "pyir-baseline"} <= right.keys():
            changes.append(right["pyir"] / right["pyir-baseline"])
        cells = (cell(row["engines"].get(engine)) for engine in options.engines)
        print_row([row["model"], row["input"], *cells, *ends])
        if options.json:
            with options.json.open("a") as stream:
                print(json.dumps(row), file=stream)
    if ratios:
        print(f"\nThe geometric mean is {statistics.geometric_mean(ratios.values()):.2f}.")
    if changes:
        print(f"pyir takes {statistics.geometric_mean(changes):.3f} times as long as the baseline.")
    if options.plot:
        plot(ratios, "time of the fastest peer / time of pyir", options.plot)


if __name__ == "__main__":
    main()
