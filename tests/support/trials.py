"""Programs with known results, several of which share one compile."""

from collections.abc import Container
from dataclasses import dataclass

import pyir
from support import assert_close


@dataclass
class Trial:
    """`calls` holds the arguments of each call, and `expected` its results.

    The results at the positions in `normwise` are compared as `assert_close` then says.
    """

    name: str
    program: pyir.Program
    calls: list
    expected: list
    tolerance: float | None = None
    normwise: Container[int] = ()

    def check(self, results):
        for found, wanted in zip(results, self.expected, strict=True):
            for i, pair in enumerate(zip(found, wanted, strict=True)):
                assert_close(*pair, f"{self.name} result {i}", self.tolerance, i in self.normwise)


def run_together(trials, run):
    """The results of each trial's calls, where `run(program, calls)` gives those of one program."""

    def side_by_side(*groups):
        return [trial.program(*group) for trial, group in zip(trials, groups, strict=True)]

    inputs = (trial.program.signature.inputs for trial in trials)
    specs = [[pyir.TensorSpec("", x.dtype, x.shape) for x in group] for group in inputs]
    calls = zip(*(trial.calls for trial in trials), strict=True)
    joined = [[x for group in groups for x in group] for groups in calls]
    found = list(map(iter, run(pyir.trace(side_by_side, *specs), joined)))
    return [[[next(call) for _ in trial.program.outputs] for call in found] for trial in trials]
