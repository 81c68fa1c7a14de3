"""The `pyir` command."""

import json
import os
import pty
import re
import subprocess
import sys

import numpy as np
import pytest
from support import CASES, assert_close
from support.recorded import Case

from pyir import load
from pyir.cli import main
from pyir.compiler.generation import generate
from pyir.compiler.iree_compile import Compilation
from pyir.compiler.options import Options, target_for

MLP = CASES / "dense_mlp"


@pytest.fixture
def pyir(capsys, monkeypatch, tmp_path):
    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        captured = capsys.readouterr()
        return captured.err if status else captured.out

    monkeypatch.chdir(tmp_path)
    return run


def test_run_with_gradients_and_a_cotangent(pyir):
    run = Case("dense_mlp").runs[0]
    np.save("x.npy", run["in.0"])
    np.save("seed.npy", run["seed.0"])
    inputs = ["--input", "x0=x.npy", "--input", "fetch_name_0_grad=seed.npy"]
    pyir("run", MLP, *inputs, "--grad", "x0", "--grad", "linear_0.w_0", "-o", "out.npz")
    saved = np.load("out.npz")
    assert_close(saved["fetch_name_0"], run["out.0"])
    assert_close(saved["x0_grad"], run["grad.in.0"])
    assert_close(saved["linear_0.w_0_grad"], run["grad.param.linear_0.w_0"])


def test_run_prints_results_and_seeds_with_ones(pyir):
    arguments = ["--input", "x0=[[2,0,0],[0,1,0],[0,0,1]]", "--input", "x1=3", "--grad", "x0"]
    printed = pyir("run", CASES / "user_matrix_power", *arguments)
    assert "[[8., 0., 0.]," in printed
    assert "x0_grad: float64[3, 3]\n[[12.,  7.,  7.]," in printed


def test_compile_then_run_inspect_and_bench(pyir):
    run = Case("dense_mlp").runs[0]
    np.save("x.npy", run["in.0"])
    pyir("compile", MLP, "-o", "mlp.vmfb")
    pyir("run", "mlp.vmfb", "--input", "x0=x.npy", "--threads", 1, "-o", "out.npz")
    assert_close(np.load("out.npz")["fetch_name_0"], run["out.0"])
    assert "x0: float32[?, 6]" in pyir("inspect", "mlp.vmfb")
    assert "on x0[5, 6], with" in pyir("bench", "mlp.vmfb", "--shape", "x0=5x6", "--seconds", 0)


def test_inspect_lists_unsupported_ops_and_needs_no_weights(pyir, tmp_path):
    (tmp_path / "model.json").write_text(
        (MLP / "model.json").read_text().replace("1.tanh", "1.new")
    )
    printed = pyir("inspect", tmp_path)
    assert "linear_0.w_0: float32[6, 8]" in printed
    assert "3 pd.matmul" in printed
    assert printed.endswith("unsupported ops: 1\n      1 pd.new\n")


def test_ops_as_json(pyir):
    listed = json.loads(pyir("ops", "--json"))
    assert {"name": "pd.increment_", "traits": ["Inplace"], "has_vjp": True} in listed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "nowhere"], "nowhere: no such file"),
        (["run", MLP], "got none for 'x0'"),
        (["run", MLP, "--input", "x0=gone.npy"], "gone.npy: cannot read"),
        (["run", MLP, "--input", f"x0={MLP / 'model.json'}"], "not a whole .npy file"),
        (["run", MLP, "--input", "x0=[1.0]"], "'x0' must be float32[?, 6]"),
        (["compile", MLP, "--grad", "w", "-o", "m.vmfb"], "'w' is not an input or a parameter"),
        (["opt", MLP, "-o", "no/folder.mlir"], "no/folder.mlir: cannot write"),
        (["opt", MLP, "--to-linalg", "--cse"], "cse cannot follow to-linalg"),
    ],
)
def test_errors_are_one_line(pyir, arguments, message):
    (line,) = pyir(*arguments, status=1).splitlines()
    assert line.startswith("pyir: error: ")
    assert message in line


def test_a_compile_shows_progress_on_a_terminal(tmp_path):
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "pyir", "compile", MLP, "-o", tmp_path / "m.vmfb"]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        while b"generating machine code" not in shown:
            shown += os.read(reader, 4096)  # It fails once the command has ended.
        with pytest.raises(OSError):
            while os.read(reader, 4096):
                pass
    os.close(reader)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (["--target", "avx2"], {"target": "avx2"}),
        (["--target", "neon", "--no-resident"], {"target": "neon", "resident": False}),
        (["--target", "sm_80", "--check-nan"], {"device": "cuda", "target": "sm_80"}),
    ],
)
def test_opt_gives_what_a_compile_hands_to_iree(flags, options, tmp_path, monkeypatch, capsys):
    out = tmp_path / "out.mlirbc"
    assert main(["opt", str(MLP), *flags, "--print-ir-after-all", "-o", str(out)]) == 0
    stages = re.findall(r"IR Dump After (\S+)", capsys.readouterr().err)
    assert {"decompose", "lower", "schedule", "add-manifest"} <= set(stages)
    assert ("split-long-loops" in stages) == ("sm_80" in flags)

    monkeypatch.setattr(Compilation, "take_kernel", lambda *_: None)
    monkeypatch.setattr(Compilation, "finish", lambda _, program: program.bytecode())
    target = target_for(options.get("device", "cpu"), options["target"])
    chosen = Options(target, options.get("resident", True), "--check-nan" in flags)
    assert generate(load(MLP), chosen) == out.read_bytes()
