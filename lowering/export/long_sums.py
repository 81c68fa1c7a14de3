"""Sums that may be long are taken in f64, since linalg adds their terms one after another."""

from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.dtypes import FLOAT32, FLOAT64
from pyir.dialects_td.core.extents import Shape
from pyir.dialects_td.core.rewriting import apply_rules
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.convolution import Convolution
from pyir.dialects_td.primitives.products import DotOp
from pyir.dialects_td.primitives.reductions import ReduceOp

# Up to these, the error in f32 is within ten times that of NumPy's pairwise sum, and of BLAS.
_MOST_TERMS, _MOST_PRODUCTS = 256, 4096


def widen_long_sums(module: ir.Module) -> None:
    rules: dict[type[Op], Any] = {
        ReduceOp: _sum,
        DotOp: lambda op: _widened(op, op.x.shape[-1:], _MOST_PRODUCTS, "x", "y"),
        Convolution: lambda op: _widened(op, op.filter.shape[:-1], _MOST_PRODUCTS, "x", "filter"),
    }
    apply_rules(module, analyse(module, IRBuilder()), rules)


def _sum(op: ReduceOp) -> Tensor | None:
    summed = tuple(op.x.shape[axis] for axis in op.axes)
    return _widened(op, summed, _MOST_TERMS, "x") if op.kind == "sum" else None


def _widened(op: Any, summed: Shape, most: int, *operands: str) -> Tensor | None:
    if op.out.dtype != FLOAT32 or extents.provably(extents.product(summed) <= most):
        return None
    wide: Tensor = op.rebuild(**{name: getattr(op, name).astype(FLOAT64) for name in operands})
    return wide.astype(FLOAT32)
