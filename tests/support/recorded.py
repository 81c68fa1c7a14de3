"""The programs under cases/, with what Paddle's eager mode gave. See cases/README.md."""

from dataclasses import dataclass

import numpy as np

import pyir
from support import CASES, assert_all_close

NAMES = sorted(path.parent.name for path in CASES.glob("*/run0.npz"))


def _numbered(run, prefix):
    keys = [key for key in run if key.startswith(f"{prefix}.")]
    return sorted(keys, key=lambda key: int(key.rsplit(".", 1)[1]))


@dataclass
class Case:
    name: str

    def __post_init__(self):
        self.folder = CASES / self.name
        self.program = pyir.load(self.folder)
        self.runs = [dict(np.load(path)) for path in sorted(self.folder.glob("run*.npz"))]
        first = self.runs[0]
        self.inputs, self.outputs, self.seeds = (_numbered(first, x) for x in ("in", "out", "seed"))
        by_input = _numbered(first, "grad.in")
        self.wrt = {key: self.program.inputs[int(key.split(".")[2])] for key in by_input}
        self.wrt |= {key: key.split(".", 2)[2] for key in first if key.startswith("grad.param.")}

    def backward(self):
        return pyir.vjp(self.program, list(self.wrt.values()))

    def check_forward(self, function):
        self._check(function, self.inputs, self.outputs)

    def check_backward(self, function):
        self._check(function, self.inputs + self.seeds, self.outputs + list(self.wrt))

    def _check(self, function, takes, gives):
        for n, run in enumerate(self.runs):
            arguments = [run[key].copy() for key in takes]
            assert_all_close(
                function(*arguments), [run[key] for key in gives], f"run {n}", normwise=True
            )
            for key, argument in zip(takes, arguments, strict=True):
                assert argument.tobytes() == run[key].tobytes(), f"run {n} changed {key}"
