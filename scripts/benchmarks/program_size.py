"""Show that ten times the ops cost about ten times the time to import, differentiate and lower."""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from measuring import in_new_process, print_row

import pyir
from pyir import f32, pd

SIZES = (1_000, 10_000)
OPS_IN_A_LAYER = 5
STEPS = {
    "import": pyir.load,
    "differentiate": lambda program: pyir.vjp(program, [*program.inputs, *program.parameters]),
    "lower": pyir.to_linalg,
}


def save_network(ops: int, path: Path) -> None:
    """Residual layers, each with a weight of its own, over a batch of any size."""
    random = np.random.default_rng(0)

    def network(x: Any) -> Any:
        for _ in range(ops // OPS_IN_A_LAYER):
            x = x + pd.tanh(x @ random.standard_normal((8, 8), np.float32)) * x
        return x

    program = pyir.trace(network, f32[None, 8])
    assert program.op_counts().total() == ops
    program.save(path)


def measure(path: Path, warm_up: Path) -> list[float]:
    """The processor time of each step. A small program goes first, to fill every cache."""
    for subject in (warm_up, path):
        seconds = []
        for step in STEPS.values():
            start = time.process_time()
            subject = step(subject)
            seconds.append(time.process_time() - start)
    return [*seconds, sum(seconds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=3, help="runs, of which the fastest counts")
    options = parser.parse_args()
    print_row(["ops", *STEPS, "all"], is_header=True)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        save_network(50, warm_up := Path(folder, "small.json"))
        for ops in SIZES:
            save_network(ops, path := Path(folder, "model.json"))
            runs = [in_new_process(measure, path, warm_up) for _ in range(options.repeat)]
            rows.append(np.min(runs, axis=0))
            print_row([f"{ops:,}", *(f"{seconds:.2f} s" for seconds in rows[-1])])
    print_row(["ratio", *(f"{ratio:.1f}" for ratio in rows[1] / rows[0])])


if __name__ == "__main__":
    main()
