"""Every op against Paddle's eager mode, with static and with dynamic shapes.

The rows are in tables/. Several share a compile. To run those whose name contains TEXT, each alone:

    PYIR_ROWS=TEXT pytest tests/test_ops.py
"""

import os

import pytest
from support import CASES, DEVICE
from support.rows import tables
from support.trials import run_together

import pyir
from pyir.program import loading

ROWS_IN_A_COMPILE = 12
# These have tests of their own, since they hold state or regions, or give other types than tensors.
TESTED_ELSEWHERE = {
    "test_arrays_and_stacks.py": "add_n_array assign_array assign_array_ increment select_input"
    " tensor_to_array",
    "test_interfaces.py": "pylayer",
    "test_random.py": "bernoulli gaussian gaussian_inplace gumbel_softmax multinomial randint"
    " randperm rrelu truncated_gaussian_random uniform uniform_inplace",
    "test_resident.py": "print",
    "test_sums_and_gradient_ops.py": "add_n_ add_n_with_kernel embedding_sparse_grad expand_grad"
    " fused_gemm_epilogue fused_gemm_epilogue_grad get_tensor_from_selected_rows split_grad",
}

TABLES = tables()


def batches():
    text = os.environ.get("PYIR_ROWS")
    for table, rows in TABLES.items():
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
