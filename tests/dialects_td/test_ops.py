"""Every op against Paddle's eager mode, with static and with dynamic shapes.

The rows are in tables/. Several share a compile. To run those whose name contains TEXT, each alone:

    PYIR_ROWS=TEXT pytest tests/dialects_td/test_ops.py
"""

import os
import subprocess
import sys

import pytest
from support import CASES, DEVICE
from support.rows import tables
from support.trials import run_together
from support.without_rows import TESTED_ELSEWHERE

import pyir
from pyir.program import loading

ROWS_IN_A_COMPILE = 12
TABLES = tables()


def batches():
    text = os.environ.get("PYIR_ROWS")
    for table, rows in tables(has_lapack=DEVICE == "cpu").items():
        if text:
            chosen = {f"{table}:{row.name}": row for row in rows}
            yield from (pytest.param([x], id=name) for name, x in chosen.items() if text in name)
            continue
        for i in range(0, len(rows), ROWS_IN_A_COMPILE):
            yield pytest.param(rows[i : i + ROWS_IN_A_COMPILE], id=f"{table}:{rows[i].name}")


@pytest.mark.parametrize("shapes", ["static", "dynamic"])
@pytest.mark.parametrize("rows", list(batches()))
def test_against_paddle(rows, shapes, tmp_path):
    def run(program, calls):
        return [pyir.compile(program, DEVICE)(*call) for call in calls]

    trials = [row.trial(shapes == "dynamic", tmp_path) for row in rows]
    for trial, results in zip(trials, run_together(trials, run), strict=True):
        trial.check(results)


def test_every_op_has_a_row(tmp_path):
    rows = (row for rows in TABLES.values() for row in rows)
    programs = [row.program(False, tmp_path, loading.read) for row in rows]
    programs += map(loading.read, CASES.glob("*/model.json"))
    covered = {name for program in programs for name in program.op_counts()}
    covered |= {f"pd.{name}" for names in TESTED_ELSEWHERE.values() for name in names.split()}
    # An in-place op is derived from its pure twin, and has no rules of its own.
    wanted = {x for x in pyir.op_names() if x.startswith("pd.") and not pyir.is_inplace(x)}
    assert not sorted(name for name in wanted if not {name, f"{name}_"} & covered)


def test_the_tests_that_stand_in_for_rows_exist():
    command = [sys.executable, "-m", "pytest", "--collect-only", "--quiet", *TESTED_ELSEWHERE]
    subprocess.run(command, cwd=CASES.parent, check=True)
