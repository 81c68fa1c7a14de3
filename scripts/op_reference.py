"""Write docs/ops.md from the declarations of the ops."""

import inspect
from collections import defaultdict
from pathlib import Path

import pyir
from pyir.cli.ops import signature
from pyir.dialects_td.core.declaration import DECLARATIONS, External

TARGET = Path(__file__).parents[1] / "docs/ops.md"
INTRODUCTION = """\
# Ops

Generated from the declarations by `python scripts/op_reference.py`. `pyir ops NAME` and
`pyir.op_info(NAME)` give the same facts for one op.

A signature lists operands, then attributes with their defaults, then results. A name without a
dialect is in `pd`. `pd_prim` holds the primitives that Paddle lacks.

| Mark | Meaning |
|---|---|
| G | Gradients pass through. |
| F | Paddle's trait ForwardOnly. With G, pyir has a rule all the same. |
| C | Paddle's trait CustomVjp. |
| E | Has effects, so it is never merged, moved or dropped. |
| P | Has no decomposition. |
| _ | Has an in-place twin, which is named with a final underscore unless the row says otherwise. |
"""


def row(name: str, twin: str | None) -> str:
    info = pyir.op_info(name)
    marks = {
        "G": info.has_vjp,
        "F": "ForwardOnly" in info.traits,
        "C": "CustomVjp" in info.traits,
        "E": "Pure" not in info.traits,
        "P": info.runs_by != "decomposition",
        "_": twin,
    }
    summary = info.summary + ("" if twin in (None, f"{name}_") else f" In place: `{twin}`.")
    cells = [f"`{signature(info).removeprefix('pd.')}`", summary, "".join(filter(marks.get, marks))]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def reference() -> str:
    names = [x for x in pyir.op_names() if External not in DECLARATIONS[x].traits]
    twins = {pure.op_name: name for name in names if (pure := DECLARATIONS[name].pure_twin)}
    families = defaultdict(list)
    for name in names:
        if DECLARATIONS[name].pure_twin is None:
            families[Path(inspect.getfile(DECLARATIONS[name])).stem].append(name)
    lines = [INTRODUCTION]
    for family, members in sorted(families.items()):
        lines += [f"## {family.replace('_', ' ').capitalize()}", "", "| Op | What it gives | |"]
        lines += ["|---|---|---|", *(row(name, twins.get(name)) for name in members), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    TARGET.write_text(reference())
