"""Rows of the op tables: a few ops on sample inputs, and where the right answer comes from."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Literal

import numpy as np

import pyir
from support import draw
from support.oracle import paddle, placeholder, save, static_graph
from support.trials import Trial


@dataclass
class Input:
    array: np.ndarray
    dynamic_axes: tuple[int, ...]

    def shape(self, is_dynamic):
        open_axes = self.dynamic_axes if is_dynamic else ()
        return [-1 if axis in open_axes else n for axis, n in enumerate(self.array.shape)]


def dynamic(array, *axes):
    """An input of which only these axes are ever dynamic. A bare array has all of them so."""
    return Input(np.asarray(array), axes)


def is_float(array):
    return array.dtype.kind not in "biu"


def _to_paddle(array, is_traced=False):
    if array.dtype.name == "bfloat16":
        tensor = paddle.to_tensor(array.astype(np.float32)).astype("bfloat16")
    else:
        tensor = paddle.to_tensor(array)
    tensor.stop_gradient = not (is_traced and is_float(array))
    return tensor


def _from_paddle(tensor):
    array = tensor.numpy()
    return array.view("bfloat16") if tensor.dtype == paddle.bfloat16 else array


@dataclass
class Row:
    """`build` uses Paddle's API. Its eager mode gives the expected outputs and gradients.

    Where Paddle cannot compute them, or is wrong, `reference` stands in for `build` in eager mode.
    With `is_traced`, `build` uses `pyir.pd`, for ops that Paddle's API does not emit.

    Each element is compared with its own magnitude. Where terms cancel, `normwise` says that all
    results, or the "gradients", are compared with their largest element.
    """

    name: str
    build: Callable
    inputs: list[Input]
    reference: Callable | None = None
    has_gradient: bool = True
    is_traced: bool = False
    tolerance: float | None = None
    normwise: bool | Literal["gradients"] = False

    def program(self, is_dynamic, folder, read=pyir.load):
        shapes = [x.shape(is_dynamic) for x in self.inputs]
        dtypes = [x.array.dtype for x in self.inputs]
        if self.is_traced:
            dims = (tuple(None if n < 0 else n for n in shape) for shape in shapes)
            return pyir.trace(self.build, *map(pyir.TensorSpec, [""] * len(dtypes), dtypes, dims))
        with static_graph() as graph:
            specs = enumerate(zip(shapes, dtypes, strict=True))
            feeds = [placeholder(f"x{i}", shape, dtype.name) for i, (shape, dtype) in specs]
            path = save(graph, paddle.utils.flatten(self.build(*feeds)), folder / "model.json")
        return read(path)

    def expected(self):
        """The cotangents to use, and then the outputs and the gradients of the float inputs."""
        tensors = [_to_paddle(x.array, self.has_gradient) for x in self.inputs]
        # Copies, so that a row may write to its inputs.
        copies = [x.clone() for x in tensors]
        outputs = paddle.utils.flatten((self.reference or self.build)(*copies))
        outputs = [y if paddle.is_tensor(y) else _to_paddle(np.asarray(y)) for y in outputs]
        results = list(map(_from_paddle, outputs))
        if not self.has_gradient:
            return [], results
        random = np.random.default_rng(zlib.crc32(self.name.encode()))
        floats = [(y, array) for y, array in zip(outputs, results, strict=True) if is_float(array)]
        seeds = [draw(random, array.shape, array.dtype) for _, array in floats]
        pairs = [
            (y, seed) for (y, _), seed in zip(floats, seeds, strict=True) if not y.stop_gradient
        ]
        if pairs:
            paddle.autograd.backward([y for y, _ in pairs], [_to_paddle(seed) for _, seed in pairs])
        for tensor, x in zip(tensors, self.inputs, strict=True):
            if is_float(x.array):
                is_reached = tensor.grad is not None
                results.append(_from_paddle(tensor.grad) if is_reached else np.zeros_like(x.array))
        return seeds, results

    def trial(self, is_dynamic, folder):
        """The row with its backward pass, if it has one."""
        seeds, results = self.expected()
        program, arguments = self.program(is_dynamic, folder), [x.array for x in self.inputs]
        first = {True: 0, "gradients": len(program.outputs), False: len(results)}[self.normwise]
        normwise = range(first, len(results))
        if self.has_gradient and any(map(is_float, arguments)):
            program, arguments = pyir.vjp(program), arguments + seeds
        return Trial(self.name, program, [arguments], [results], self.tolerance, normwise)


def row(name, build, *inputs, **options):
    given = [x if isinstance(x, Input) else dynamic(x, *range(np.ndim(x))) for x in inputs]
    return Row(name, build, given, **options)


def tables(has_lapack=True):
    """The rows of each table. Only the CPU has LAPACK, and only in pyir's runtime."""
    paths = sorted(Path(__file__).parents[1].glob("tables/*.py"))
    paths = [path for path in paths if has_lapack or path.stem != "factorisations"]
    return {path.stem: import_module(f"tables.{path.stem}").ROWS for path in paths}
