"""Ops and passes from outside the package, and the options of `pyir opt`."""

import subprocess
import sys

import numpy as np
import pytest
from support import CASES, assert_close
from support.recorded import Case

import pyir
from pyir import ext
from pyir.cli import main

MLP = str(CASES / "dense_mlp")
PLUGIN = """
from pyir import ext

class Times(ext.Op, name="my.times"):
    x: ext.Tensor
    out: ext.Result[ext.Tensor]

    def decompose(self):
        return self.x * {}
"""
PROGRAM = """
func.func @main(%x: tensor<i64>) -> tensor<i64> {
  %y = "my.times"(%x) : (tensor<i64>) -> tensor<i64>
  return %y : tensor<i64>
}
"""


def test_an_edited_op_is_compiled_again_and_saved_for_paddle(tmp_path):
    def command(*arguments):
        whole = [sys.executable, "-m", "pyir", *arguments, "--plugin", "plugin.py"]
        return subprocess.run(whole, cwd=tmp_path, check=True, capture_output=True).stdout

    (tmp_path / "p.mlir").write_text(PROGRAM)
    for factor in (2, 30):
        (tmp_path / "plugin.py").write_text(PLUGIN.format(factor))
        assert int(command("run", "p.mlir", "--input", "x0=7").split()[-1]) == 7 * factor
    command("opt", "p.mlir", "-o", "model.json")
    assert pyir.compile(pyir.load(tmp_path))(7) == (210,)


@pytest.mark.parametrize(
    ("name", "members", "message"),
    [
        ("times", {}, "a dialect and an op"),
        ("pd.add", {}, "already declared"),
        ("my.empty", {}, "must define decompose, or else infer"),
        ("linalg.mine", {"infer": print}, "one of MLIR's own dialects"),
        ("my.odd", {"infer": print, "__annotations__": {"x": dict}}, "cannot have the type"),
    ],
)
def test_a_faulty_declaration_is_refused(name, members, message):
    with pytest.raises(pyir.ProgramError, match=message):
        type("Faulty", (ext.Op,), members, name=name)


def test_run_takes_a_shape_and_outputs(tmp_path):
    case = Case("dense_mlp")
    x, weights = case.runs[0]["in.0"], case.program.parameters
    line = next(line for line in str(case.program).splitlines() if "pd.matmul" in line)
    name, shape = line.split()[0], f"x0={len(x)}x?"
    arguments = ["--input", f"x0={x.tolist()}", "--outputs", name, "--shape", shape]
    assert main(["run", MLP, *arguments, "-o", str(tmp_path / "out.npz")]) == 0
    assert_close(np.load(tmp_path / "out.npz")[name], x @ weights["linear_0.w_0"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--pass-pipeline", "builtin.module(cse"], "malformed at column 19"),
        (["--pass-pipeline", "fuse"], "there is no pass 'fuse'"),
        (["--pass-pipeline", "vjp{by=x0}"], "no option 'by'; it has wrt"),
        (["--pass-pipeline", "cse", "--dce"], "not both"),
        (["--keep", "softmax"], "need --to-linalg"),
        (["--to-linalg", "--weights", "external"], "need -o"),
        (["--plugin", "nowhere.py"], "nowhere.py: no such file"),
        (["--plugin", f"{MLP}/run0.npz"], "the plugin failed"),
    ],
)
def test_bad_options_are_refused(arguments, message, capsys):
    assert main(["opt", MLP, *arguments]) == 1
    assert message in capsys.readouterr().err
