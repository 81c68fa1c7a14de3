"""Time saved models on pyir and on its peers, each in a process of its own, and check the results.

    python scripts/benchmarks/models.py PP-OCRv4_mobile_det=1x3x640x640 vision:vgg11=1x3x224x224

A model is a folder, or an architecture of `paddle.vision.models`. A shape makes up a float32 input.
A range in it, as in 1x3x48x160-640, makes a stream of sizes. Files give other inputs: a.npy,b.npy.
The first engine that runs gives the expected results.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from engines import ENGINES
from measuring import agrees, in_new_process, median_seconds, peak_megabytes, plot, print_row

STREAM, SIZE_STEP = 12, 32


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
    engine: str, model: Path, inputs: str, scratch: Path, threads: int, seconds: float
) -> Measurement:
    calls, began = calls_for(inputs), time.perf_counter()
    run = ENGINES[engine](model, threads, scratch)
    results = [np.array(result) for result in run(calls[0])]
    start = time.perf_counter() - began

    def run_all() -> None:
        for arrays in calls:
            run(arrays)

    call = median_seconds(run_all, seconds, least=2) / len(calls) if seconds else 0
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
    job = (weights.with_suffix(".json"), inputs, scratch, options.threads)
    os.environ["PYIR_CACHE_DIR"] = str(scratch)
    # The first start compiles or converts the model, and the later ones reuse that.
    colds, warm = {}, dict[str, list[Measurement]]()
    for engine in options.engines:
        try:
            colds[engine] = in_new_process(measure, engine, *job, 0)
        except Exception:
            continue
    for _ in range(options.rounds):
        for engine in colds:
            warm.setdefault(engine, []).append(
                in_new_process(measure, engine, *job, options.seconds)
            )
    expected, found = next(iter(colds.values())).results, {}
    for engine, runs in warm.items():
        best = min(runs, key=lambda run: run.call)
        found[engine] = {
            "ms": best.call * 1000,
            "megabytes": best.megabytes,
            "warm": min(run.start for run in runs),
            "cold": colds[engine].start,
            "agrees": agrees(best.results, expected),
        }
    return {"model": Path(name).name, "input": "" if ".npy" in inputs else inputs, "engines": found}


def cell(found: dict[str, Any] | None) -> str:
    if found is None or not found["agrees"]:
        return "fails" if found is None else "wrong"
    ms = round(found["ms"], 2 if found["ms"] < 10 else 1)
    return f"{ms} ms, {found['megabytes']:.0f} MB, {found['warm']:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+", metavar="MODEL=INPUTS")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES)[:-1])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seconds", type=float, default=1, help="of calls in each round")
    parser.add_argument("--rounds", type=int, default=2, help="processes; the fastest counts")
    parser.add_argument("--json", type=Path, help="a file to which each row is appended")
    parser.add_argument("--plot", type=Path, help="an SVG file for the ratios")
    options, ratios = parser.parse_args(), {}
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
        cells = (cell(row["engines"].get(engine)) for engine in options.engines)
        print_row([row["model"], row["input"], *cells, *ends])
        if options.json:
            with options.json.open("a") as stream:
                print(json.dumps(row), file=stream)
    if ratios:
        print(f"\nThe geometric mean is {statistics.geometric_mean(ratios.values()):.2f}.")
    if options.plot:
        plot(ratios, "time of the fastest peer / time of pyir", options.plot)


if __name__ == "__main__":
    main()
