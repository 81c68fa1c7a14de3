"""Takes the sums of f16 and bf16 in f32, wherever a primitive or its gradient has one."""

from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.rewriting import apply_rules
from pyir.dialects_td.core.tensors import widen
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.convolution import Convolution
from pyir.dialects_td.primitives.gathers import ScatterOp
from pyir.dialects_td.primitives.products import DotOp
from pyir.dialects_td.primitives.reductions import ReduceOp
from pyir.dialects_td.primitives.windows import FoldOp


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
    types = {value.type for value in structure.values(function.body_of(module))}
    if any(isinstance(getattr(x, "element_type", None), ir.F16Type | ir.BF16Type) for x in types):
        apply_rules(module, analyse(module, IRBuilder(simplifies=True)), rules)


def _widened(op: Any, *operands: str) -> Tensor | None:
    if not op.out.is_float or op.out.dtype.itemsize >= 4:
        return None
    wide: Tensor = op.rebuild(**{name: widen(getattr(op, name)) for name in operands})
    return wide.astype(op.out.dtype)
