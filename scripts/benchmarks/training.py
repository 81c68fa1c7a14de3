"""Time the value and all gradients of two networks, on pyir and in Paddle's eager mode."""

import argparse
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from measuring import in_new_process, median_seconds, print_row

SHAPES = {"ResNet-18": (8, 3, 224, 224), "transformer encoder": (8, 128, 256)}
# ReLUs near 0 flip with the rounding, and each flip moves a whole row of a gradient.
TOLERANCE = 2e-2


def sample(name: str) -> Any:
    return np.random.default_rng(0).standard_normal(SHAPES[name], np.float32)


def on_paddle(name: str, folder: Path, threads: int, seconds: float) -> tuple[float, Any]:
    import paddle

    paddle.base.core.set_num_threads(threads)
    paddle.seed(0)
    if name == "ResNet-18":
        body = paddle.vision.models.resnet18()
    else:
        layer = paddle.nn.TransformerEncoderLayer(256, 4, 1024, dropout=0)
        encoder = paddle.nn.TransformerEncoder(layer, 4)
        body = paddle.nn.Sequential(encoder, paddle.nn.Linear(256, 9))

    class Loss(paddle.nn.Layer):
        def __init__(self) -> None:
            super().__init__()
            self.body = body

        def forward(self, x: Any) -> Any:
            return paddle.square(self.body(x)).mean()

    (network := Loss()).eval()
    x, weights = sample(name), [w for w in network.parameters() if not w.stop_gradient]

    def step() -> dict[str, Any]:
        loss = network(paddle.to_tensor(x))
        pairs = zip(weights, paddle.grad(loss, weights), strict=True)
        return {"loss": loss.numpy()} | {w.name: gradient.numpy() for w, gradient in pairs}

    measured = median_seconds(step, seconds, least=3), step()
    paddle.jit.save(network, str(folder / "model"), [paddle.static.InputSpec([None, *x.shape[1:]])])
    return measured


def on_pyir(
    name: str, folder: Path, threads: int, seconds: float, wrt: list[str]
) -> tuple[float, Any]:
    import pyir

    function, x = pyir.compile(pyir.vjp(pyir.load(folder), wrt), threads=threads), sample(name)
    return median_seconds(lambda: function(x, 1.0), seconds, least=3), function(x, 1.0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seconds", type=float, default=4, help="of steps for each")
    parser.add_argument("--keep", type=Path, help="a folder for the saved programs")
    options = parser.parse_args()
    print_row(["network", "input", "pyir ms", "Paddle ms", "Paddle / pyir"], is_header=True)
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as scratch:
            job = (name, (options.keep or Path(scratch)) / name, options.threads, options.seconds)
            theirs, expected = in_new_process(on_paddle, *job)
            ours, results = in_new_process(on_pyir, *job, list(expected)[1:])
        a, b = (np.concatenate([x.ravel() for x in xs]) for xs in (results, expected.values()))
        verdict = "" if np.linalg.norm(a - b) < TOLERANCE * np.linalg.norm(b) else " (wrong)"
        times = [f"{ours * 1000:.0f}{verdict}", f"{theirs * 1000:.0f}", f"{theirs / ours:.2f}"]
        print_row([name, "x".join(map(str, shape)), *times])


if __name__ == "__main__":
    main()
