"""Hands programs to tools other than pyir, and compares what those compute with the recordings."""

import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import pyir
from support import assert_all_close, foreign
from support.trials import run_together

TOOLS = Path(sys.executable).parent
STOCK_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-input-demote-f64-to-f32=false",
]


def _reason(errors):
    return errors[-600:] if errors.startswith("Traceback") else errors[:2000]


def run_tool(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=1200)
    assert done.returncode == 0, (
        f"{Path(command[0]).name} ({done.returncode}): {_reason(done.stderr)}"
    )
    return done.stdout


def run_elsewhere(file, calls):
    """The results of each call of a `.json` file in Paddle, or of MLIR under stock IREE."""
    if file.suffix != ".json":
        run_tool(TOOLS / "iree-compile", *STOCK_FLAGS, file, "-o", file.with_suffix(".vmfb"))
        file = file.with_suffix(".vmfb")
    arguments, results = file.with_name("arguments.pickle"), file.with_name("results.pickle")
    arguments.write_bytes(pickle.dumps(calls))
    run_tool(sys.executable, "-P", foreign.__file__, file, arguments, results)
    return pickle.loads(results.read_bytes())


def run_exported(folder, program, calls):
    """Linalg's integers have no sign, so int8 and uint8 come back as either."""
    pyir.to_linalg(program).save(folder / "model.mlir")
    specs = program.signature.outputs
    return [
        [
            x.view(spec.dtype) if x.dtype in ("i1", "u1") else x
            for x, spec in zip(results, specs, strict=True)
        ]
        for results in run_elsewhere(folder / "model.mlir", calls)
    ]


def check_together(trials, folder):
    """Export the trials as one program, for stock IREE."""
    found = run_together(trials, partial(run_exported, folder))
    for trial, results in zip(trials, found, strict=True):
        trial.check(results)


def _check(case, file, is_backward=False):
    takes, gives = case.inputs, case.outputs
    if is_backward:
        takes, gives = takes + case.seeds, gives + list(case.wrt)
    calls = [[run[key] for key in takes] for run in case.runs]
    for n, (run, results) in enumerate(zip(case.runs, run_elsewhere(file, calls), strict=True)):
        assert_all_close(results, [run[key] for key in gives], f"run {n}", normwise=True)


def check_linalg(case, folder, is_backward=False):
    pyir.to_linalg(case.backward() if is_backward else case.program).save(folder / "model.mlir")
    _check(case, folder / "model.mlir", is_backward)


def check_paddle(case, folder, is_backward=False):
    (case.backward() if is_backward else case.program).save(folder / "model.json")
    _check(case, folder / "model.json", is_backward)


def check_mlir_opt(case, folder):
    """Upstream's tool knows no dialect of IREE's or pyir's."""
    pyir.to_linalg(case.backward() if case.wrt else case.program).save(folder / "model.mlir")
    run_tool("mlir-opt-22", folder / "model.mlir", "-o", folder / "out.mlir")


def check_irdl(case, folder):
    irdl, *_ = pyir.export_dialects(folder)
    (folder / "model.mlir").write_text(str(case.program))
    run_tool(TOOLS / "iree-opt", f"--irdl-file={irdl}", folder / "model.mlir")
