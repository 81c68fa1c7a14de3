"""Every op against Paddle's eager mode, with static and with dynamic shapes.

The rows are in tables/. Several share a compile. To run those whose name contains TEXT, each alone:

    PYIR_ROWS=TEXT pytest tests/test_ops.py
"""

import os
from importlib import import_module
from pathlib import Path

import pytest
from support import CASES, DEVICE, assert_all_close
from support.rows import is_float

import pyir
from pyir import loading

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

TABLES = {
    path.stem: import_module(f"tables.{path.stem}").ROWS
    for path in sorted(Path(__file__).with_name("tables").glob("*.py"))
}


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
    programs, arguments, expected = [], [], []
    for row in rows:
        seeds, results = row.expected()
        program = row.program(shapes == "dynamic", tmp_path)
        is_backward = row.has_gradient and any(is_float(x.array) for x in row.inputs)
        programs.append(pyir.vjp(program) if is_backward else program)
        arguments.append([x.array for x in row.inputs] + seeds * is_backward)
        expected.append(results)

    def all_rows(*groups):
        return [program(*group) for program, group in zip(programs, groups, strict=True)]

    specs = [[pyir.TensorSpec("", x.dtype, x.shape) for x in p.signature.inputs] for p in programs]
    function = pyir.compile(pyir.trace(all_rows, *specs), DEVICE)
    found = iter(function(*(x for group in arguments for x in group)))
    for row, program, results in zip(rows, programs, expected, strict=True):
        assert_all_close([next(found) for _ in program.outputs], results, row.name, row.tolerance)


def test_every_op_has_a_row(tmp_path):
    rows = (row for rows in TABLES.values() for row in rows)
    programs = [row.program(False, tmp_path, loading.read) for row in rows]
    programs += map(loading.read, CASES.glob("*/model.json"))
    covered = {name for program in programs for name in program.op_counts()}
    covered |= {f"pd.{name}" for names in TESTED_ELSEWHERE.values() for name in names.split()}
    # An in-place op is derived from its pure twin, and has no rules of its own.
    wanted = {x for x in pyir.op_names() if x.startswith("pd.") and not pyir.is_inplace(x)}
    assert not sorted(name for name in wanted if not {name, f"{name}_"} & covered)
