"""Writes a product with one column as a sum, whose lanes run along the depth and are all used."""

from iree.compiler import ir

from dialects_td.analysis import analyse
from dialects_td.builder import IRBuilder
from dialects_td.ops.convolution import ConvOp
from dialects_td.ops.linear import DotOp, swap_last
from dialects_td.rewriting import apply_rules
from dialects_td.tensors import flat, reduce, reshape
from dialects_td.values import Tensor

_LEAST_DEPTH = 16


def sum_narrow_products(module: ir.Module) -> None:
    """Rewrite the products and 1x1 convolutions that have one column as sums."""
    apply_rules(module, analyse(module, IRBuilder(simplifies=True)), {DotOp: _dot, ConvOp: _conv})


def _as_sum(x: Tensor, row: Tensor, out: Tensor) -> Tensor:
    return reshape(reduce(x * row, "sum", [x.rank - 1]), out.shape)


def _is_narrow(x: Tensor, out: Tensor) -> bool:
    return out.shape[-1] == 1 and out.is_float and (x.shape[-1] >= _LEAST_DEPTH) != 0


def _dot(op: DotOp) -> Tensor | None:
    return _as_sum(op.x, swap_last(op.y), op.out) if _is_narrow(op.x, op.out) else None


def _conv(op: ConvOp) -> Tensor | None:
    is_pointwise = (*op.filter.shape[:2], *op.strides) == (1, 1, 1, 1)
    if is_pointwise and _is_narrow(op.x, op.out):
        return _as_sum(op.x, flat(op.filter), op.out)
    return None
