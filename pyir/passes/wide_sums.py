"""Takes the sums of f16 and bf16 in f32, wherever a primitive or its gradient has one."""

from typing import Any

from iree.compiler import ir

from dialects_td.analysis import analyse
from dialects_td.builder import IRBuilder
from dialects_td.declaration import Op
from dialects_td.ops.convolution import Convolution
from dialects_td.ops.gathers import ScatterOp
from dialects_td.ops.linear import DotOp
from dialects_td.ops.reductions import ReduceOp
from dialects_td.ops.windows import FoldOp
from dialects_td.rewriting import apply_rules
from dialects_td.tensors import widen
from dialects_td.values import Tensor


def widen_sums(module: ir.Module, scatters: bool = True) -> None:
    """Widen reductions, products and folds, and scatters too unless the kernels see to those.

    A wide scatter converts all of its target, where a kernel touches only the rows that it adds to.
    """
    rules: dict[type[Op], Any] = {
        ReduceOp: lambda op: _widened(op, "x") if op.kind in ("sum", "prod") else None,
        DotOp: lambda op: _widened(op, "x", "y"),
        Convolution: lambda op: _widened(op, "x", "filter"),
        FoldOp: lambda op: _widened(op, "x"),
        ScatterOp: lambda op: _widened(op, "x", "updates") if scatters and op.accumulate else None,
    }
    apply_rules(module, analyse(module, IRBuilder(simplifies=True)), rules)


def _widened(op: Any, *operands: str) -> Tensor | None:
    if not op.out.is_float or op.out.dtype.itemsize >= 4:
        return None
    wide: Tensor = op.rebuild(**{name: widen(getattr(op, name)) for name in operands})
    return wide.astype(op.out.dtype)
