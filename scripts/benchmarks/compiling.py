"""Time cold compiles: from the start of the import to an executable, with an empty cache.

    python scripts/benchmarks/compiling.py FOLDER... --baseline CHECKOUT

After the models in the folders come three gradients, by all of their inputs and parameters.
"""

import argparse
import compileall
import os
import statistics
import tempfile
import time
from itertools import product
from pathlib import Path

import loops
from measuring import import_pyir, in_new_process, print_row

ROOT = Path(__file__).parents[2]


def save_transformer(folder: Path) -> None:
    import paddle

    layer = paddle.nn.TransformerEncoderLayer(256, 4, 1024, dropout=0)
    (network := paddle.nn.TransformerEncoder(layer, 24)).eval()
    spec = paddle.static.InputSpec([None, None, 256])
    paddle.jit.save(paddle.nn.Sequential(network), str(folder / "model"), [spec])


def save_resnet(folder: Path) -> None:
    import paddle

    (network := paddle.vision.models.resnet18()).eval()
    paddle.jit.save(network, str(folder / "model"), [paddle.static.InputSpec([None, 3, 224, 224])])


def save_lstm(folder: Path) -> None:
    loops.save(loops.WORKLOADS["lstm 64x256"], folder)


GRADIENTS = {
    "24-layer transformer": save_transformer,
    "ResNet-18": save_resnet,
    "LSTM loop": save_lstm,
}


def measure(model: Path, differentiates: bool, checkout: Path | None) -> float:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["PYIR_CACHE_DIR"], start = cache, time.perf_counter()
        pyir = import_pyir(checkout)
        if not differentiates:
            pyir.compile(model)
        else:
            program = pyir.load(model)
            specs = (*program.signature.inputs, *program.signature.parameters)
            pyir.compile(pyir.vjp(program, [x.name for x in specs if x.dtype.kind == "f"]))
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--gradients", nargs="*", choices=GRADIENTS, default=list(GRADIENTS))
    parser.add_argument("--rounds", type=int, default=1, help="processes; the fastest counts")
    parser.add_argument("--baseline", type=Path, help="another checkout of pyir, to time as well")
    options, ratios = parser.parse_args(), []
    checkouts = [None, options.baseline] if options.baseline else [None]
    print_row(["program", "pyir s", *(["baseline s", "ratio"] if options.baseline else [])], True)
    with tempfile.TemporaryDirectory() as scratch:
        jobs = [(folder.name, folder, False) for folder in options.models]
        for name in options.gradients:
            (folder := Path(scratch, name)).mkdir()
            in_new_process(GRADIENTS[name], folder)
            jobs.append((f"gradient of the {name}", folder, True))
        for checkout, package in product(checkouts, ("dialects_td", "lowering", "pyir")):
            compileall.compile_dir((checkout or ROOT) / package, quiet=1)  # As an install does.
        for name, *job in jobs:
            rounds = [
                [in_new_process(measure, *job, checkout) for checkout in checkouts]
                for _ in range(options.rounds)
            ]
            seconds = list(map(min, zip(*rounds, strict=True)))
            if options.baseline:
                ratios.append(seconds[0] / seconds[1])
            print_row([name, *(f"{x:.2f}" for x in seconds + ratios[-1:])])
    if ratios:
        print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.3f}.")


if __name__ == "__main__":
    main()
